#include "manifests/site_objects.h"

namespace berth::manifests {

using engine::Hook;

namespace {

/// An empty list could be taken for none as well as for all.
std::vector<std::string> read_words_among(const Field& list, std::span<const std::string_view> known) {
  std::vector<std::string> words;
  for (const Field& item : list ? list.items(1) : std::vector<Field>()) words.emplace_back(known[item.one_of(known)]);
  return words;
}

void read_event_filter(const Field& spec, Hook& hook) {
  std::vector<std::string_view> kinds(kind_names.begin(), kind_names.end());
  kinds.insert(kinds.end(), {"Token", "Grant", "Stray", "Site"});
  hook.kinds = read_words_among(spec["kinds"], kinds);
  hook.actions = read_words_among(spec["actions"], names_of(EventAction{}));
}

}  // namespace

Hook read_hook(const Field& object) {
  constexpr int seconds_a_day = 86400;
  expect_spec_and_status(object);
  object.erase("status");
  const Field spec = object["spec"].required();
  spec.expect(schema::hook_spec);
  Hook hook{.when = spec["when"].choice<Hook::When>(),
            .command = spec["command"].required().texts(),
            .timeout = Seconds(spec.with_default("timeoutSeconds", 60).integer(1, seconds_a_day))};
  spec["command"].check(!hook.command.empty() && !hook.command.front().empty(), "must begin with a program");
  for (const auto& [field, when] : {std::pair("everySeconds", Hook::When::NodeHealth),
                                    {"onFailure", Hook::When::NodeHealth},
                                    {"kinds", Hook::When::Event},
                                    {"actions", Hook::When::Event}}) {
    spec[field].check(!spec[field] || hook.when == when, formatted("is only for a hook with when: {}", name_of(when)));
  }
  if (hook.when == Hook::When::Event) read_event_filter(spec, hook);
  if (hook.when != Hook::When::NodeHealth) return hook;
  hook.every = Seconds(spec.with_default("everySeconds", 300).integer(1, 31 * seconds_a_day));
  hook.drains = spec.with_default("onFailure", "Cordon").one_of(named("Cordon", "Drain")) == 1;
  return hook;
}

}  // namespace berth::manifests
