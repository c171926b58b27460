// What an outside launcher uses: cycle, pods, report and check.

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/public_json.h"
#include "base/text.h"
#include "base/vocabulary.h"
#include "tools/berth/commands.h"
#include "tools/berth/heap.h"
#include "tools/berth/output.h"
#include "tools/berth/tables.h"

namespace berth::tools {
namespace {

class CycleCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--rounds", rounds_, "At most so many rounds, and no timers, releases or binding", 0);
    flags.output(format_, "words, without the timings");
  }

  int run(Session& session) override {
    prefer_huge_pages();
    CycleReport done;
    session.call([&](Client& client) { done = client.cycle({rounds_}); });
    if (format_.empty()) {
      std::cout << formatted("{}: reserved {}, evicted {}, repaired {}, bound {}\n", counted(done.rounds, "round"),
                             done.reserved, done.evicted, done.repaired, counted(done.bound, "pod"));
    } else {
      print_document({{"rounds", done.rounds},
                      {"reserved", done.reserved},
                      {"evicted", done.evicted},
                      {"repaired", done.repaired},
                      {"bound", done.bound},
                      {"settled", done.settled},
                      {"load_ms", done.load_ms},
                      {"decide_ms", done.decide_ms},
                      {"commit_ms", done.commit_ms}},
                     format_);
    }
    return 0;
  }

 private:
  std::optional<int> rounds_;
  std::string format_;
};

class PodsCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("name", name_, "A workload, to see all runs of its pods");
    flags.output(format_, "a table");
  }

  int run(Session& session) override {
    Client& client = session.reader();
    std::vector<PodRecord> pods;
    for (const WorkloadRecord& workload :
         name_.empty() ? std::vector<WorkloadRecord>(1) : find_workloads(session, name_)) {
      std::ranges::move(client.pods(workload.uid), std::back_inserter(pods));
    }
    if (format_.empty()) {
      print_table(pod_table(pods, true));
      return 0;
    }
    Json list = Json::array();
    for (const PodRecord& pod : pods) {
      list.push_back({{"namespace", pod.workload.space},
                      {"workload", pod.workload.name},
                      {"uid", pod.id.workload_uid},
                      {"attempt", pod.id.attempt},
                      {"podSet", pod.id.pod_set},
                      {"rank", pod.id.rank},
                      {"try", pod.id.try_number},
                      {"node", pod.node},
                      {"domain", pod.domain},
                      {"devices", pod.devices},
                      {"state", pod.state}});
      if (pod.exit_code) list.back()["exitCode"] = *pod.exit_code;
      if (pod.used.cpu_seconds) list.back()["used"] = to_tree(pod.used);
    }
    print_document(list, format_);
    return 0;
  }

 private:
  std::string name_;
  std::string format_;
};

class ReportCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("name", name_, "A workload", Flags::Need::Required);
    flags.choice("event", event_, "What has happened to it", Flags::Need::Required, lowercase);
    flags.add("--exit-code", exit_code_, "With failed: the status to record", 1);
  }

  int run(Session& session) override {
    if (exit_code_ && event_ != Report::Event::Failed) throw UsageError("--exit-code goes with failed");
    session.call([&](Client& client) {
      client.report({.workload = session.workload_name(name_), .event = event_.value(), .exit_code = exit_code_});
    });
    return 0;
  }

 private:
  std::string name_;
  std::optional<Report::Event> event_;
  std::optional<int> exit_code_;
};

class CheckCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("name", name_, "A workload", Flags::Need::Required);
    flags.add("check", answer_.check, "An AdmissionCheck", Flags::Need::Required);
    flags.choice("verdict", verdict_, "The answer", Flags::Need::Required);
    flags.add("--option", answer_.option, "The option that the answer is for");
    flags.add("-m,--message", answer_.message, "Why");
    flags.add("--requeue-after", answer_.requeue_after_seconds, "With Retry: seconds to wait before queueing it again",
              0);
  }

  int run(Session& session) override {
    answer_.workload = session.workload_name(name_);
    answer_.verdict = verdict_.value();
    session.call([&](Client& client) { client.answer(answer_); });
    return 0;
  }

 private:
  std::string name_;
  std::optional<CheckAnswer::Verdict> verdict_;
  CheckAnswer answer_;
};

}  // namespace

CommandPtr make_cycle() { return std::make_unique<CycleCommand>(); }
CommandPtr make_pods() { return std::make_unique<PodsCommand>(); }
CommandPtr make_report() { return std::make_unique<ReportCommand>(); }
CommandPtr make_check() { return std::make_unique<CheckCommand>(); }

}  // namespace berth::tools
