#include "engine/policy/calendar.h"

#include "engine/model/time_limits.h"

namespace berth::engine {
namespace {

/// For how long before a reservation its nodes take no workload without a time limit.
constexpr std::chrono::days notice_without_limit(1);

bool has_hosts(const PodSetAssignment& pod_set) { return pod_set.topology && pod_set.topology->host_level(); }

std::optional<Duration> longest_stay(const WorkloadSnapshot& waiter) {
  const auto left = time_left(*waiter.workload);
  return left ? std::optional(*left + waiter.grace_period()) : std::nullopt;
}

}  // namespace

void Calendar::read_bookings(const Objects& objects) {
  closures_.clear();
  bookings_.clear();
  last_end_ = {};
  const auto nodes = fleet_.nodes();
  for (const auto& [name, spec] : objects.node_reservations) {
    Booking& booking =
        bookings_.emplace_back(Booking{.name = name, .spec = &spec, .takes = std::vector<bool>(nodes.size())});
    for (const std::string& listed : spec.nodes) {
      if (const auto node = fleet_.node_named(listed)) booking.takes[*node] = true;
    }
    for (NodeId node = 0; spec.selector && node < nodes.size(); ++node)
      booking.takes[node] = spec.takes(*nodes[node].name, nodes[node].node->labels);
    last_end_ = std::max(last_end_, spec.window.until);
  }
}

void Calendar::renumber_nodes(Renumbering change) {
  closures_.clear();
  for (Booking& booking : bookings_) {
    const auto place = booking.takes.begin() + change.id;
    if (change.comes) {
      const auto& [name, node] = fleet_.nodes()[change.id];
      booking.takes.insert(place, booking.spec->takes(*name, node->labels));
    } else {
      booking.takes.erase(place);
    }
  }
}

std::size_t Calendar::phase(Time now) const {
  std::size_t passed = 0;
  for (const Booking& booking : bookings_) {
    const auto& [from, until] = booking.spec->window;
    for (const Time moment : {from - notice_without_limit, from, until}) passed += moment <= now ? 1 : 0;
  }
  return passed;
}

const Calendar::Booking* Calendar::own_of(const WorkloadSnapshot& workload) const {
  return find_by(bookings_, &Booking::name, workload.workload->spec.definition->reservation);
}

std::vector<const Calendar::Booking*> Calendar::in_the_way(const WorkloadSnapshot& workload, Time now, End end) const {
  const Booking* own = own_of(workload);
  if (own) keep_earliest(end, own->spec->window.until);
  std::vector<const Booking*> others;
  for (const Booking& booking : bookings_) {
    const auto& [from, until] = booking.spec->window;
    if (&booking != own && now < until && (end ? *end > from : now >= from - notice_without_limit))
      others.push_back(&booking);
  }
  return others;
}

std::vector<const Calendar::Booking*> Calendar::in_the_way(const WorkloadSnapshot& waiter, Time start) const {
  if (!is_in_force(start)) return {};
  const auto stay = longest_stay(waiter);
  return in_the_way(waiter, start, stay ? End(start + *stay) : std::nullopt);
}

const ClosedNodes* Calendar::closed_by(const WorkloadSnapshot& workload, std::vector<const Booking*> others) const {
  const Booking* own = own_of(workload);
  if (!own && others.empty()) return nullptr;
  const auto [place, is_new] = closures_.try_emplace({own, std::move(others)});
  ClosedNodes& closed = place->second;
  if (!is_new) return &closed;
  closed.emptied = &fleet_.node_room(Occupancy::Emptied);
  for (NodeId node = 0; node < fleet_.nodes().size(); ++node) {
    const auto takes_it = [node](const Booking* booking) { return booking->takes[node]; };
    closed.is_closed.push_back((own && !takes_it(own)) || std::ranges::any_of(place->first.second, takes_it));
  }
  return &closed;
}

const ClosedNodes* Calendar::closed_to_start(const WorkloadSnapshot& waiter, Time start) const {
  return closed_by(waiter, in_the_way(waiter, start));
}

const ClosedNodes* Calendar::closed_to_holder(const WorkloadSnapshot& holder, Time now) const {
  const auto limit = time_limit_reached_at(*holder.workload);
  return closed_by(holder,
                   in_the_way(holder, now, limit ? End(std::max(now, *limit) + holder.grace_period()) : std::nullopt));
}

std::optional<Time> Calendar::next_change(const WorkloadSnapshot& waiter, Time start) const {
  if (!is_in_force(start)) return std::nullopt;
  const auto stay = longest_stay(waiter);
  std::optional<Time> next;
  for (const Booking& booking : bookings_) {
    const auto& [from, until] = booking.spec->window;
    for (const Time change : {stay ? from - *stay + Duration(1) : from - notice_without_limit, until}) {
      if (change > start) keep_earliest(next, change);
    }
  }
  return next;
}

bool Calendar::has_host_in(const PodSetAssignment& pod_set, const Booking& booking) const {
  return has_hosts(pod_set) && std::ranges::any_of(pod_set.topology->domains, [&](const DomainAssignment& domain) {
           return std::ranges::any_of(fleet_.nodes_of_host(domain.leaf()),
                                      [&](NodeId node) { return booking.takes[node]; });
         });
}

bool Calendar::may_concern(const Admission& admission) const {
  return std::ranges::any_of(bookings_, [&](const Booking& booking) {
    return std::ranges::any_of(admission.pod_sets, [&](const PodSetAssignment& each) {
      return !has_hosts(each) || has_host_in(each, booking);
    });
  });
}

bool Calendar::is_on(const Workload& holder, const Booking& booking) const {
  for (const Pod& pod : holder.status.run.pods) {
    const auto node = pod.takes_room() ? fleet_.node_named(pod.node) : std::nullopt;
    if (node && booking.takes[*node]) return true;
  }
  // Its assignment keeps others off these hosts, whether or not it has pods there.
  return std::ranges::any_of(holder.status.admission->pod_sets,
                             [&](const PodSetAssignment& each) { return has_host_in(each, booking); });
}

std::optional<Calendar::Stop> Calendar::stop_of(const WorkloadSnapshot& holder, Time now) const {
  if (!holder.may_be_on_booked_nodes) return std::nullopt;
  const Booking* own = own_of(holder);
  Stop first{.at = time_limit_reached_at(*holder.workload).value_or(Time::max())};
  for (const Booking& booking : bookings_) {
    const auto& [from, until] = booking.spec->window;
    const Time at = &booking == own ? until : from - holder.grace_period();
    if (at < first.at && (&booking == own || (now < until && is_on(*holder.workload, booking))))
      first = {.at = at, .booking = &booking, .is_own = &booking == own};
  }
  return first.booking ? std::optional(first) : std::nullopt;
}

std::optional<std::string> why_not_let_in(const Workload& workload, const Objects& objects) {
  const std::string& name = workload.spec.definition->reservation;
  const NodeReservation* reservation = lookup(objects.node_reservations, name);
  if (!reservation) return formatted("NodeReservation {} does not exist", name);
  const std::string& taken_as = workload.status.admin.reserved_as;
  if (taken_as == AdminStatus::by_an_admin || contains(reservation->users, workload.submitted_by) ||
      contains(reservation->users, taken_as))
    return std::nullopt;
  return reservation->users.empty()
             ? formatted("NodeReservation {} is for maintenance, and only admins may use it", name)
             : formatted("NodeReservation {} is not for {}, but for {}", name, workload.submitted_by,
                         some_of(reservation->users, std::ssize(reservation->users)));
}

}  // namespace berth::engine
