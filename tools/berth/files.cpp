#include "tools/berth/files.h"

#include <berth/descriptor.h>

#include <filesystem>
#include <set>

#include "engine/model/lookup.h"
#include "engine/model/text.h"

namespace berth::tools {
namespace {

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

}  // namespace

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

}  // namespace berth::tools
