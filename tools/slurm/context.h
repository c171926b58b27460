#pragma once

// What each of Slurm's commands has: its name, for its messages, and the way to the site.

#include "tools/berth/session.h"
#include "tools/slurm/syntax/translation.h"

namespace berth::slurm {

class Context {
 public:
  Context(std::string command, tools::Session& session) : command_(std::move(command)), session_(session) {}

  [[nodiscard]] tools::Session& session() const { return session_; }

  // Each writes a line to stderr.
  void tell(const std::string& news) const;
  void warn(const std::string& warning) const { tell("warning: " + warning); }
  void complain(const std::string& error) const { tell("error: " + error); }

  /// Returns true if the options ask for the command's help or its version, having printed that.
  [[nodiscard]] bool answers_about_itself(const Options& options, const std::string& help) const;
  [[nodiscard]] bool answers_about_itself(const Options& options, std::span<const OptionSpec> table) const;

  const Inventory& inventory(bool with_nodes);
  /// In this command's namespace, unless the query has ids.
  std::vector<JobRecord> jobs(JobQuery query);
  /// The job, the array's tasks, or those of them that the id names.
  std::vector<JobRecord> jobs_of(const JobId& id, JobQuery query = {});
  SiteFacts facts();

  /// `complete` adds what the options do not say. Warnings are printed. Throws Refusal.
  Submitted submit(const Options& options, const std::function<void(Job&)>& complete);

  Applied control(const Control& request);

 private:
  Words names_of(const std::string& id);

  std::string command_;
  tools::Session& session_;
  std::optional<Inventory> inventory_;
  bool knows_nodes_ = false;
};

/// Throws Refusal.
JobId checked_id(const std::string& text);

/// Each is a name or a number.
Words user_names(const Words& users);
std::string own_user_name();

}  // namespace berth::slurm
