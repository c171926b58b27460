// apply, import, delete and export.

#include <berth/descriptor.h>

#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/model/lookup.h"
#include "engine/model/text.h"
#include "tools/berth/commands.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

constexpr const char* files_help = "A manifest, a folder of them, or - for standard input; may be repeated";

std::vector<std::string> manifests_in(const std::string& folder) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::filesystem::path& path = entry.path();
    const bool is_manifest = contains(std::array{".yaml", ".yml", ".json"}, lowercase(path.extension().string()));
    if (is_manifest && !entry.is_directory() && !path.filename().string().starts_with('.')) paths.insert(path);
  }
  if (paths.empty()) throw Error(Error::Code::Invalid, folder + " has no .yaml, .yml or .json file");
  return {paths.begin(), paths.end()};
}

std::vector<File> read_files(const std::vector<std::string>& arguments) {
  std::vector<File> files;
  for (const std::string& argument : arguments) {
    if (argument == "-") {
      files.push_back({"stdin", read_all(STDIN_FILENO, "stdin")});
      continue;
    }
    for (const std::string& path :
         std::filesystem::is_directory(argument) ? manifests_in(argument) : std::vector{argument}) {
      files.push_back({path, read_file(path)});
    }
  }
  return files;
}

void print(const Applied& result) {
  print_warnings(result.warnings);
  for (const auto& [kind, name, action] : result.changes) {
    std::cout << lowercase(kind) << (name.empty() ? "" : "/") << name << ' ' << action << '\n';
  }
}

class ApplyCommand final : public Command {
 public:
  explicit ApplyCommand(bool keep_status) { request_.keep_status = keep_status; }

  void declare(Flags& flags) override {
    flags.add("-f,--filename", paths_, files_help, Flags::Need::Required);
    flags.add("--force", request_.force, "Change a Topology even if that evicts workloads");
  }

  int run(Session& session) override {
    request_.files = read_files(paths_);
    request_.space = session.space();
    Applied result;
    session.call([&](Client& client) { result = client.apply(request_); });
    if (result.changes.empty()) result.warnings.emplace_back("the input has no object");
    print(result);
    return 0;
  }

 private:
  Apply request_;
  std::vector<std::string> paths_;
};

class DeleteCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("kind", request_.kind, "A kind, or KIND/NAME");
    flags.add("names", request_.names, "The objects' names");
    flags.add("-f,--filename", paths_, files_help);
  }

  int run(Session& session) override {
    if (const auto parts = split(request_.kind, '/'); parts.size() == 2) {
      request_.kind = parts[0];
      request_.names.insert(request_.names.begin(), parts[1]);
    }
    if (request_.names.empty() && lowercase(request_.kind).starts_with("config")) request_.names.emplace_back();
    if (request_.names.empty() && (paths_.empty() || !request_.kind.empty()))
      throw UsageError("give a kind and names, or -f");
    request_.files = read_files(paths_);
    request_.space = session.space();
    session.call([&](Client& client) { print(client.remove(request_)); });
    return 0;
  }

 private:
  Delete request_;
  std::vector<std::string> paths_;
};

class ExportCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.choice("-o,--output", format_, {"json", "yaml"}, "The format (default: json)");
  }

  int run(Session& session) override {
    const std::string everything = session.reader().export_all();
    std::cout << (format_ == "yaml" ? manifests::to_yaml(Json::parse(everything)) : everything + "\n");
    return 0;
  }

 private:
  std::string format_;
};

}  // namespace

CommandPtr make_apply(bool keep_status) { return std::make_unique<ApplyCommand>(keep_status); }
CommandPtr make_delete() { return std::make_unique<DeleteCommand>(); }
CommandPtr make_export() { return std::make_unique<ExportCommand>(); }

}  // namespace berth::tools
