#include "storage/chain_check.h"

#include <berth/error.h>

#include <map>
#include <set>

#include "base/json.h"
#include "base/lookup.h"
#include "base/sha256.h"
#include "base/text.h"
#include "storage/chain.h"

namespace berth::storage {
namespace {

/// Lines of one sort, of which only so many are kept.
class Lines {
 public:
  void add(std::string line) {
    if (++count_ <= most) lines_.push_back(std::move(line));
  }

  void move_to(std::vector<std::string>& all) {
    std::ranges::move(lines_, std::back_inserter(all));
    if (count_ > most) all.push_back(formatted("and {} more of that sort", count_ - most));
  }

 private:
  static constexpr std::int64_t most = 50;

  std::vector<std::string> lines_;
  std::int64_t count_ = 0;
};

/// The workloads that events of pruning name.
class PrunedIds {
 public:
  explicit PrunedIds(Sql& sql) {
    Rows row = sql.query(R"(
        SELECT span.value ->> 0, span.value ->> 1 FROM events, json_each(iif(json_valid(detail), detail, '{}'), '$.ids') AS span
        WHERE name IS NULL AND kind = 'Site' AND workload IS NULL AND action = 'Pruned' AND span.type = 'array' ORDER BY 1)");
    while (row.next()) {
      const IdSpan span{.first = row.integer(), .last = row.integer()};
      if (spans_.empty() || span.first - 1 > spans_.back().last) spans_.push_back(span);
      spans_.back().last = std::max(spans_.back().last, span.last);
    }
  }

  [[nodiscard]] bool cover(IdSpan ids) const {
    const auto found = std::ranges::lower_bound(spans_, ids.last, {}, &IdSpan::last);
    return ids.first > 0 && found != spans_.end() && found->first <= ids.first;
  }

  /// Spans as a link has them.
  [[nodiscard]] bool cover(const std::string& text) const {
    const Json spans = Json::parse(text, nullptr, false);
    return spans.is_array() && std::ranges::all_of(spans, [this](const Json& span) {
             return cover(IdSpan{.first = span.at(0), .last = span.at(1)});
           });
  }

 private:
  std::vector<IdSpan> spans_;
};

std::int64_t number_in_head(const std::string& head) {
  const auto parts = split(head, ':');
  const auto number = parts.size() == 3 && parts[0] == "berth-head" ? parse_integer(parts[1]) : std::nullopt;
  if (!number || *number < 1 || parts[2].size() != 2 * sha256_bytes)
    throw Error(Error::Code::Invalid, "--head: it is berth-head:NUMBER:HASH, as `berth verify --print-head` gives it");
  return *number;
}

/// The last word of a line of the server's log will do too.
std::string head_in(const std::string& line) {
  const std::string from_it = line.substr(std::min(line.find("berth-head:"), line.size()));
  return from_it.substr(0, from_it.find_first_of("\" \r\n"));
}

class ChainCheck {
 public:
  ChainCheck(Sql& sql, const std::string& head)
      : sql_(sql), head_(head_in(head)), head_number_(head.empty() ? 0 : number_in_head(head_)), pruned_(sql) {}

  Verification run() {
    // It bounds the memory that the facts take.
    constexpr std::int64_t workloads_at_once = 100'000;
    const Link last = check_links();
    compare(std::nullopt);
    for (const IdSpan ids : split_workloads(sql_, workloads_at_once)) compare(ids);
    remark_on_pruning();

    Verification result{.head = last.as_head()};
    for (Lines* lines : {&link_faults_, &row_faults_, &backdatings_}) lines->move_to(result.faults);
    if (set_by_hand_ > 0) remarks_.add(formatted("{} made with the clock set by --now", counted(set_by_hand_, "link")));
    remarks_.move_to(result.remarks);
    // All of them, or a forged one could hide among many.
    for (const auto& [link, workload] : revisions_) {
      result.remarks.push_back(
          formatted("since the head, {} has revised the past of {}", describe_link(link), describe_workload(workload)));
    }
    return result;
  }

 private:
  struct HashOfFact {
    std::size_t operator()(const Fact& fact) const { return std::hash<std::string_view>()(fact.bytes()); }
  };

  /// With the number of the link that has each.
  using Sealed = std::unordered_multimap<Fact, std::int64_t, HashOfFact>;
  using KindAndKey = std::pair<FactKind, std::int64_t>;

  Link check_links() {
    Link last;
    Rows row =
        sql_.query("SELECT number, at, real_time, as_found, workloads, digest, hash, facts FROM chain ORDER BY 1");
    while (row.next()) {
      Link link{.number = row.integer(),
                .at = row.text(),
                .real_time = row.text(),
                .as_found = row.flag(),
                .workloads = row.text(),
                .digest = row.text(),
                .hash = row.text()};
      check_link(link, last, row.view());
      check_time(link, last);
      last = std::move(link);
    }
    if (last.number < head_number_) {
      link_faults_.add(
          formatted("the chain ends at link {}, before the head's {}: the file is an older copy, or its "
                    "newest changes were taken out",
                    last.number, head_number_));
    }
    return last;
  }

  void check_link(const Link& link, const Link& last, std::string_view facts) {
    if (link.number != last.number + 1) {
      link_faults_.add(formatted("the links between {} and {} are missing", last.number, link.number));
    } else if (link.hash != link.hash_after(last.hash)) {
      link_faults_.add(formatted("link {} does not follow from the one before", link.number));
    } else if (facts.empty() ? !pruned_.cover(link.workloads) : sha256(facts) != link.digest) {
      link_faults_.add(formatted("the facts of link {}, of {}, were changed or taken out", link.number, link.at));
    }
    if (link.number == head_number_ && link.as_head() != head_) {
      link_faults_.add(
          formatted("link {} is not the head's: the chain was computed anew, or this file went on from an "
                    "older copy, or is another site's",
                    link.number));
    }
  }

  void check_time(const Link& link, const Link& last) {
    if (link.as_found && !last.as_found)
      remarks_.add(formatted("what happened up to {} was sealed as found, at {}", link.at, link.real_time));
    if (link.as_found || link.at.empty()) return;
    const bool is_by_hand = !link.real_time.empty();
    if (is_by_hand) ++set_by_hand_;
    // A replay may be of any year; but not a change to a site that has kept the real time.
    const auto [said, real] = std::pair(parse_sortable_time(link.at), parse_sortable_time(link.real_time));
    const bool is_behind = keeps_real_time_ && said && real && *said + std::chrono::minutes(1) < *real;
    if (is_by_hand && (link.at < last.at || is_behind)) {
      backdatings_.add(
          formatted("link {} was backdated with --now: it says {}, after a change at {}, and was made at {}",
                    link.number, link.at, last.at, link.real_time));
    } else if (link.at < last.at) {
      remarks_.add(formatted("at link {} the clock went back from {} to {}", link.number, last.at, link.at));
    }
    keeps_real_time_ = keeps_real_time_ || !is_by_hand;
  }

  /// Without ids, the facts of the site.
  void compare(std::optional<IdSpan> ids) {
    Sealed sealed = replay(ids);
    std::map<KindAndKey, int> unsealed;
    const auto look_up = [&](const Fact& fact, Rows& row) {
      if (sealed.extract(fact)) return;
      ++unsealed[{fact.kind(), fact.key()}];
      row_faults_.add(formatted("{} was changed or inserted: {}", describe(fact), start_of(row)));
    };
    ids ? visit_workload_facts(sql_, *ids, look_up) : visit_site_facts(sql_, look_up);

    std::multimap<std::int64_t, Fact> missing;
    for (const auto& [fact, link] : sealed) missing.emplace(link, fact);
    for (const auto& [link, fact] : missing) {
      // A changed row has been told of already.
      if (unsealed[{fact.kind(), fact.key()}]-- <= 0)
        row_faults_.add(formatted("{} is missing; {} sealed it", describe(fact), describe_link(link)));
    }
  }

  Sealed replay(std::optional<IdSpan> ids) {
    Sealed sealed;
    finished_at_head_.clear();
    Rows row = sql_.query("SELECT number, facts FROM chain WHERE (workloads = '') = ? ORDER BY 1", !ids);
    while (row.next()) {
      const std::int64_t link = row.integer();
      for_each_fact(row.view(), [&](const Fact& fact) {
        if ((ids && !ids->has(fact.workload())) || pruned_.cover(IdSpan{fact.workload(), fact.workload()})) return;
        fact.goes() ? take_out(sealed, fact.reversed(), link) : put_in(sealed, fact, link);
        follow_finished(fact, link);
      });
    }
    return sealed;
  }

  void follow_finished(const Fact& fact, std::int64_t link) {
    if (link > head_number_) {
      if (finished_at_head_.contains(fact.workload())) revisions_.emplace(link, fact.workload());
    } else if (fact.kind() == FactKind::Spec && fact.is_settled()) {
      fact.goes() ? void(finished_at_head_.erase(fact.key())) : void(finished_at_head_.insert(fact.key()));
    }
  }

  void put_in(Sealed& sealed, const Fact& fact, std::int64_t link) {
    if (permanence_of(fact.kind()) == Permanence::Prunable && !came_once_.emplace(fact.kind(), fact.key()).second)
      row_faults_.add(formatted("{} is sealed a second time by {}", describe(fact), describe_link(link)));
    sealed.emplace(fact, link);
  }

  void take_out(Sealed& sealed, const Fact& fact, std::int64_t link) {
    const auto gone = sealed.extract(fact);
    if (!gone) {
      row_faults_.add(
          formatted("{} had been changed or inserted when {} replaced it", describe(fact), describe_link(link)));
    } else if (permanence_of(fact.kind()) == Permanence::Permanent) {
      row_faults_.add(formatted("{} is for ever, but {} replaces it", describe(fact), describe_link(link)));
    } else if (fact.is_settled() && gone.mapped() <= head_number_ && link > head_number_) {
      revisions_.emplace(link, fact.workload());
    }
  }

  void remark_on_pruning() {
    Rows row = sql_.query(R"(SELECT count(*), max(at) FROM events
                             WHERE name IS NULL AND kind = 'Site' AND workload IS NULL AND action = 'Pruned')");
    row.next();
    if (const std::int64_t times = row.integer(); times > 0)
      remarks_.add(formatted("history was pruned {}, the last at {}", counted(times, "time"), row.text()));
  }

  std::string describe(const Fact& fact) {
    const std::string_view noun = source_of(fact.kind()).noun;
    if (fact.workload() == 0) return fact.key() == 0 ? cat("one ", noun) : cat(noun, ' ', fact.key());
    return formatted("{}: one {}", describe_workload(fact.workload()), noun);
  }

  std::string describe_workload(std::int64_t id) {
    const std::string name = sql_.text("SELECT namespace || '/' || name FROM workloads WHERE id = ?", id);
    return formatted("workload {} (id {})", name.empty() ? "without a row" : name, id);
  }

  std::string describe_link(std::int64_t number) {
    return formatted("link {} of {}", number, sql_.text("SELECT at FROM chain WHERE number = ?", number));
  }

  static std::string start_of(Rows& row) {
    std::vector<std::string> values;
    while (row.has_more_columns()) values.push_back(shortened(row.view(), 40));
    return shortened(join(values, "|"), 160);
  }

  Sql& sql_;
  std::string head_;
  std::int64_t head_number_;
  PrunedIds pruned_;
  std::set<KindAndKey> came_once_;
  std::set<std::int64_t> finished_at_head_;
  std::set<std::pair<std::int64_t, std::int64_t>> revisions_;  ///< Each a link and a workload.
  bool keeps_real_time_ = false;
  std::int64_t set_by_hand_ = 0;
  Lines link_faults_;
  Lines row_faults_;
  Lines backdatings_;
  Lines remarks_;
};

}  // namespace

Verification check_chain(Sql& sql, const std::string& head) {
  try {
    return ChainCheck(sql, head).run();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    return {.faults = {formatted("its chain cannot be read: {}", error.what())}};
  }
}

}  // namespace berth::storage
