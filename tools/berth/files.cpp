#include "tools/berth/files.h"

#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "base/descriptor.h"
#include "base/input_limits.h"

namespace berth::tools {
namespace {

File read_bounded(int descriptor, const std::string& name) {
  struct stat status {};
  if (fstat(descriptor, &status) == 0 && std::cmp_greater_equal(status.st_size, file_limit_bytes)) refuse_size(name);
  File file{.name = name, .text = read_all(descriptor, name, file_limit_bytes)};
  if (file.text.size() >= file_limit_bytes) refuse_size(name);
  return file;
}

std::vector<std::string> manifests_in(const std::string& folder) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::filesystem::path& path = entry.path();
    if (has_manifest_ending(path.string()) && !entry.is_directory() && !path.filename().string().starts_with('.'))
      paths.insert(path);
  }
  if (paths.empty()) throw Error(Error::Code::Invalid, folder + " has no .yaml, .yml or .json file");
  return {paths.begin(), paths.end()};
}

}  // namespace

std::vector<File> read_files(const std::vector<std::string>& arguments) {
  std::vector<File> files;
  for (const std::string& argument : arguments) {
    if (argument == "-") {
      files.push_back(read_bounded(STDIN_FILENO, "stdin"));
      continue;
    }
    for (const std::string& path :
         std::filesystem::is_directory(argument) ? manifests_in(argument) : std::vector{argument}) {
      const Descriptor file(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), "read " + path));
      files.push_back(read_bounded(file.get(), path));
    }
  }
  return files;
}

}  // namespace berth::tools
