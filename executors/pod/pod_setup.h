#pragma once

// What a supervisor makes ready before a pod's first program starts: its user, its scratch folder and its variables.

#include "executors/pod/identity.h"
#include "executors/pod/launch_codec.h"
#include "executors/pod/pod_folder.h"

namespace berth::pod {

/// Each call throws Error if the pod cannot start.
class PodSetup {
 public:
  /// It may change the command of the launch to the path of its script.
  PodSetup(const PodFolder& folder, Orders& orders) : folder_(folder), orders_(orders), launch_(orders.launch) {}

  /// Nothing for this process's own user, and before look_up_user().
  [[nodiscard]] const std::optional<Identity>& user() const { return user_; }

  void look_up_user();
  /// Enters the folder `work`, if a program needs one.
  void furnish_scratch_folder();
  void read_environment_file();
  /// Returns what to tell its user, if it had to.
  std::optional<std::string> fall_back_to_another_directory();

  [[nodiscard]] Environment environment_of(const Program& program) const;
  [[nodiscard]] Container container_for(const Program& program) const;
  [[nodiscard]] ContainerHost container_host() const;

 private:
  [[nodiscard]] const Account& account() const { return user_ ? user_->account() : orders_.own_user; }
  [[nodiscard]] const std::string& given_to_user(const std::string& path) const;
  [[nodiscard]] Environment shell_variables(const Program& program) const;

  const PodFolder& folder_;
  const Orders& orders_;
  Launch& launch_;
  std::optional<Identity> user_;
  std::string temporary_folder_;
  std::filesystem::path work_folder_;
  Environment from_file_;
  Environment file_paths_;
};

}  // namespace berth::pod
