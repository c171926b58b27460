#include "engine/lifecycle/site_rules.h"

#include "engine/lifecycle/deadlines.h"
#include "engine/lifecycle/transitions.h"

namespace berth::engine {

bool end_pass_over(State& state, const Workload& workload, Timer& timer) {
  const TurnStatus& turn = workload.status.turn;
  if (turn.parking != Parking::PassedOver || !turn.passed_over_until || !timer.reached(*turn.passed_over_until))
    return false;
  state.reconsider(workload);
  return true;
}

bool await_reservation(State& state, const Workload& workload, Timer& timer) {
  const std::string& name = workload.spec.definition->reservation;
  const auto is_open = [&] {
    if (why_not_let_in(workload, state.objects())) return false;
    const Period& window = state.objects().node_reservations.at(name).window;
    return timer.reached(window.from) && !timer.reached(window.until);
  };
  const bool awaits = !name.empty() && !is_open();
  if (awaits == workload.status.ties.awaits_reservation) return false;
  state.edit(workload, [&](Workload& edited) { edited.status.ties.awaits_reservation = awaits; });
  return true;
}

std::string why_it_awaits_reservation(const State& state, const Workload& workload) {
  if (auto refusal = why_not_let_in(workload, state.objects())) return std::move(*refusal);
  const std::string& name = workload.spec.definition->reservation;
  const auto& [from, until] = state.objects().node_reservations.at(name).window;
  return state.now() < from ? formatted("NodeReservation {} begins at {}", name, format_second(from))
                            : formatted("NodeReservation {} ended at {}", name, format_second(until));
}

bool follow_calendar(State& state, const Workload& workload, Timer& timer) {
  const Calendar& calendar = state.snapshot().policy().calendar;
  const auto stop =
      calendar.bookings().empty() ? std::nullopt : calendar.stop_of(state.snapshot().of(workload.id), state.now());
  if (!stop || !timer.reached(stop->at)) return false;

  const Calendar::Booking& booking = *stop->booking;
  const auto& [from, until] = booking.spec->window;
  const std::string& reason = booking.spec->reason;
  std::string message = stop->is_own
                            ? formatted("NodeReservation {} ended at {}", booking.name, format_second(until))
                            : formatted("NodeReservation {} has its nodes from {} until {}{}{}", booking.name,
                                        format_second(from), format_second(until), reason.empty() ? "" : ": ", reason);
  state.edit(workload, [&](Workload& edited) {
    if (stop->is_own && edited.admitted()) return end_for_time(state, edited, std::move(message));
    evict(state, edited,
          {.reason = eviction::nodes_reserved,
           .message = std::move(message),
           .cause = "",
           .detail = {{"reservation", std::string(booking.name)}}});
  });
  return true;
}

bool end_protection(State& state, const Workload& workload, Timer& timer) {
  const Time until = state.snapshot().of(workload.id).protected_until;
  const bool has_had_its_time = until != Time::min() && timer.reached(until);
  if (has_had_its_time == workload.status.run.has_had_its_time) return false;
  state.edit(workload, [&](Workload& edited) { edited.status.run.has_had_its_time = has_had_its_time; });
  return true;
}

}  // namespace berth::engine
