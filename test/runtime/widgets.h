// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "keelson/runtime/encoding.h"
#include "keelson/runtime/scheme.h"
#include "runtime/widget.pb.h"
#include "support/check.h"

namespace keelson::test {

using example::OldWidget;
using example::Widget;

inline Object WidgetOf(std::string_view yaml) {
  return Ok(Decode(yaml, Format::kYaml, KindOf<Widget>()));
}

inline Kind GadgetKind() { return {.gvk = {"example.com", "v1", "Gadget"}, .plural = "gadgets"}; }

// Two versions of Widget, whose size defaults to 3 and must not be negative in the old one.
inline Scheme WidgetScheme() {
  return Ok(Scheme::Builder()
                .AddDefaults<Widget>([](Widget& widget) {
                  if (!widget.spec().has_size()) widget.mutable_spec()->set_size(3);
                })
                .AddConversion<OldWidget, Widget>([](const OldWidget& from, Widget& to) {
                  *to.mutable_metadata() = from.metadata();
                  to.mutable_spec()->set_size(from.width());
                  return absl::OkStatus();
                })
                .AddConversion<Widget, OldWidget>([](const Widget& from, OldWidget& to) {
                  if (from.spec().size() < 0) return absl::OutOfRangeError("negative width");
                  *to.mutable_metadata() = from.metadata();
                  to.set_width(from.spec().size());
                  return absl::OkStatus();
                })
                .Build());
}

}  // namespace keelson::test
