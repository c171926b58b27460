#include "executors/pod/pod_script.h"

#include <gtest/gtest.h>
#include <fstream>

#include "base/account.h"
#include "base/descriptor.h"
#include "base/remove_tree.h"

namespace berth::pod {
namespace {

TEST(PodScript, InAnImageItsVariablesCountOverTheSubmittersButNotOverTheJobsOwn) {
  std::string folder = ::testing::TempDir() + "berth-script-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const Launch pod{.programs = {{.command = {"sh", "-c", "echo $PATH $LANG $TZ >\"$0\"", folder + "/said"},
                                 .environment = {{"TZ", "own"}}}},
                   .base_environment = {{"PATH", "/home/al/bin:/usr/bin"}, {"LANG", "submitters"}}};
  std::ofstream(folder + "/script") << pod_script(pod, {.as_root = false, .is_in_image = true});

  // The variables stand for an image's. The script signals its whole process group.
  const std::string command =
      formatted("env -i PATH=/opt/image:/usr/bin:/bin TZ=images NOMAD_ALLOC_DIR={0} setsid --wait sh {0}/script",
                shell_quoted(folder));
  EXPECT_EQ(std::system(command.c_str()), 0);
  EXPECT_EQ(read_file(folder + "/said"), "/opt/image:/usr/bin:/bin submitters own\n");
  remove_tree(folder);
}

}  // namespace
}  // namespace berth::pod
