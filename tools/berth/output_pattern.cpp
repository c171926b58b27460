#include "tools/berth/output_pattern.h"

#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "base/text.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

std::optional<std::string> obstacle_to(const std::string& typed) {
  // What follows the first placeholder is not known yet.
  const std::size_t known = typed.find('%');
  const std::filesystem::path folder = std::filesystem::path(typed.substr(0, known)).parent_path() / "";
  const bool is_there = known == std::string::npos && access(typed.c_str(), F_OK) == 0;
  const std::string path = is_there ? typed : folder.empty() ? "./" : folder.string();
  if (access(path.c_str(), W_OK) != 0) {
    return errno == ENOENT ? formatted("the folder {} does not exist", path)
                           : formatted("cannot write {}: {}", path, std::generic_category().message(errno));
  }
  if (is_there && std::filesystem::is_directory(typed)) return formatted("{} is a folder", typed);
  if (known != std::string::npos && typed.find('/', known) != std::string::npos)
    return formatted("berth does not create the folder {}", std::filesystem::path(typed).parent_path().string());
  return std::nullopt;
}

}  // namespace

std::string output_pattern(std::string_view flag, const std::string& folder, const std::string& typed) {
  if (const auto obstacle = obstacle_to(std::filesystem::path(folder) / typed))
    print_warnings({formatted("{}: {}; the job fails unless it can write there when it starts", flag, *obstacle)});
  return std::filesystem::path(
             boost::replace_all_copy((std::filesystem::current_path() / folder).string(), "%", "%%")) /
         typed;
}

}  // namespace berth::tools
