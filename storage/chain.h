#pragma once

// Seals each transaction with a link that lists the facts that it has made and replaced, and holds the hash of the
// link before.

#include "storage/facts.h"

struct sqlite3;

namespace berth::storage {

/// A row of the table `chain`, without its facts.
struct Link {
  std::int64_t number = 0;
  std::string at;         ///< The time of its changes. Empty in a file that has had none.
  std::string real_time;  ///< The machine's, if the clock was set by hand or the facts were found.
  bool as_found = false;  ///< Its facts are older than the chain.
  std::string workloads;  ///< Those that its facts belong to, as spans; empty for the site's.
  std::string digest;     ///< Of its facts.
  std::string hash;

  [[nodiscard]] std::string hash_after(const std::string& previous_hash) const;
  /// The line that an auditor keeps.
  [[nodiscard]] std::string as_head() const;
};

Link last_link(Sql& sql);

/// When a transaction takes place.
struct Stamp {
  Time at;
  bool is_set_by_hand = false;
};

/// SQLite tells it of each row that changes, before and after. So no write can pass it by, and a row that was tampered
/// with does not become sound by being written again.
class Chain {
 public:
  explicit Chain(Sql& sql) : sql_(sql) {}
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  /// Makes the first links, of all that the file has.
  void seal_as_found();

  /// Call in each transaction that is to be committed: the one at its start, and the other at its end.
  void follow_changes();
  void seal(const Stamp& stamp);

  /// Leaves out the going of these workloads' facts, for which the event of their pruning stands; and drops the facts
  /// of the links from before the time that had no others.
  void follow_pruning(const std::vector<std::int64_t>& ids, std::optional<Time> before);

 private:
  struct Watch {
    const FactSource* source = nullptr;
    std::vector<int> columns;  ///< Their places in the table.
  };

  void note_row(sqlite3* connection, int operation, std::string_view table);
  void note(const Fact& fact);
  /// `last` is the latest link, before and after.
  void append(Link& last, Link link, std::string_view facts);
  void remark_on_time(const Stamp& stamp, const Link& last);

  Sql& sql_;
  std::vector<Watch> watches_;
};

}  // namespace berth::storage
