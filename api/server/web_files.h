#pragma once

// The files of api/web and of third_party, which the build turns into strings.

namespace berth::api::web {

extern const char* const html;
extern const char* const css;
extern const char* const script;
extern const char* const uplot;
extern const char* const uplot_licence;
extern const char* const anser;
extern const char* const anser_licence;

}  // namespace berth::api::web
