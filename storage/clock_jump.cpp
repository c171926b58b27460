#include "storage/clock_jump.h"

namespace berth::storage {
namespace {

#define SHIFT(column) \
  column " = strftime('%Y-%m-%dT%H:%M:%S', substr(" column ", 1, 19), ?1 || ' seconds') || substr(" column ", 20)"
#define OF_UNFINISHED " WHERE workload IN (SELECT id FROM workloads WHERE finished_at IS NULL)"

constexpr std::array shifts{
    "UPDATE workloads SET " SHIFT("created_at") " WHERE finished_at IS NULL",
    "UPDATE reservations SET " SHIFT("held_from") ", " SHIFT("admitted_at") ", " SHIFT("held_until") OF_UNFINISHED,
    "UPDATE reserved_domains SET " SHIFT("added_at") ", " SHIFT("replaced_at") OF_UNFINISHED,
    "UPDATE pods SET " SHIFT("started_at") ", " SHIFT("ended_at") OF_UNFINISHED,
    "UPDATE steps SET " SHIFT("started_at") ", " SHIFT("ended_at") OF_UNFINISHED,
    "UPDATE usage_history SET " SHIFT("sampled_at"),
};

#undef SHIFT
#undef OF_UNFINISHED

}  // namespace

void shift_unfinished(Sql& sql, Seconds jump, const Signature& signature) {
  for (const char* statement : shifts) sql.run(statement, jump);
  sql.run(R"(INSERT INTO events (at, actor, action, detail, kind)
             VALUES (?, ?, 'ClockJumped', json_object('seconds', ?), 'Site'))",
          signature.at, signature.actor, jump);
}

}  // namespace berth::storage
