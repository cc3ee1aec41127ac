// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/diff.h"

#include "runtime/widgets.h"

namespace keelson::test {
namespace {

TEST_CASE("a diff names each path that differs, with both values") {
  const Object before =
      WidgetOf("{metadata: {labels: {a.io/b: x}}, spec: {size: 1, parts: [{name: a}, {name: b}]}}");
  const Object after =
      WidgetOf("{metadata: {labels: {a.io/b: z}}, spec: {note: hi, size: 1, parts: [{name: c}]}}");
  CHECK(ToString(Diff(before, after)) == R"(metadata.labels["a.io/b"]: "x" -> "z"
spec.note: (absent) -> "hi"
spec.parts[0].name: "a" -> "c"
spec.parts[1]: {"name":"b"} -> (absent)
)");
  CHECK(Diff(before, before).empty());
  CHECK(Diff(Value(), Value(1)) == std::vector<Difference>{{"", Value(), Value(1)}});
}

TEST_CASE("Equal goes by meaning") {
  const auto [a, b, equal] = GENERATE(table<std::string, std::string, bool>({
      {"{}", "metadata: {name: '', generation: 0}", true},
      {"{}", "spec: {}", false},
      {"spec: {}", "spec: {size: 0}", false},
      {"spec: {limits: {a: 1Ki}}", "spec: {limits: {a: 1024}}", true},
      {"spec: {limits: {a: '-1e3'}}", "spec: {limits: {a: -1k}}", true},
      {"spec: {limits: {a: 1Ki}}", "spec: {limits: {a: 1k}}", false},
      {"spec: {extra: {a: 1}}", "spec: {extra: {a: 2}}", false},
      {"spec: {parts: [{name: a}, {}]}", "spec: {parts: [{}, {name: a}]}", false},
  }));
  CHECK(Equal(WidgetOf(a), WidgetOf(b)) == equal);
}

TEST_CASE("Equal compares embedded JSON by value, and tells types apart") {
  meta::v1::RawExtension compact;
  meta::v1::RawExtension spaced;
  compact.set_raw(R"({"a":1,"b":2})");
  spaced.set_raw(R"({"b": 2, "a": 1.0})");
  CHECK(Equal(compact, spaced));
  CHECK_FALSE(Equal(Widget(), OldWidget()));
  CHECK_FALSE(Equal(Object(Widget()), Object(Unstructured(KindOf<Widget>().gvk))));
  CHECK(Equal(Object(), Object()));
}

}  // namespace
}  // namespace keelson::test
