// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/shared_object.h"

#include <thread>
#include <vector>

#include "runtime/widgets.h"

namespace keelson::test {
namespace {

SharedObject CountingWidget(int& loads) {
  return {KindOf<Widget>().gvk, [&loads]() -> absl::StatusOr<Object> {
            ++loads;
            return WidgetOf("{metadata: {name: a}, spec: {size: 5}}");
          }};
}

TEST_CASE("an object is loaded once per format, and not at all beside its decoded form") {
  int loads = 0;
  const SharedObject shared = CountingWidget(loads);
  const std::string_view json = Ok(shared.Encode(Format::kJson));
  CHECK(Ok(SharedObject(shared).Encode(Format::kJson)).data() == json.data());
  CHECK(loads == 1);

  const SharedObject decoded = shared.WithDecoded(WidgetOf("metadata: {name: a}"));
  const std::string_view protobuf = Ok(decoded.Encode(Format::kProtobuf));
  CHECK(Ok(shared.Encode(Format::kProtobuf)).data() == protobuf.data());
  CHECK(loads == 1);
}

TEST_CASE("other handles borrow a decoded form, and do not keep it") {
  int loads = 0;
  const SharedObject shared = CountingWidget(loads);
  SharedObject writer = shared.WithDecoded(WidgetOf("metadata: {name: a}"));
  Ok(shared.Encode(Format::kJson));
  CHECK(loads == 0);

  writer = shared;
  Ok(shared.Encode(Format::kProtobuf));
  CHECK(loads == 1);
}

TEST_CASE("threads that encode at once get the same bytes") {
  const SharedObject shared(WidgetOf("metadata: {labels: {a: b}}"));
  std::vector<const char*> seen(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (const char*& bytes : seen) {
      threads.emplace_back([&] { bytes = shared.Encode(Format::kJson)->data(); });
    }
  }
  CHECK(seen == std::vector(seen.size(), Ok(shared.Encode(Format::kJson)).data()));
}

TEST_CASE("views share their encodings, and outlive the handle they came from") {
  int loads = 0;
  SharedObject shared = CountingWidget(loads);
  const SharedObject old = shared.View(WidgetScheme(), KindOf<OldWidget>().gvk);
  const SharedObject again = shared.View(WidgetScheme(), KindOf<OldWidget>().gvk);
  const SharedObject partial = old.View(Scheme(), KindOf<meta::v1::PartialObjectMetadata>().gvk);
  const SharedObject impossible = shared.View(Scheme(), GadgetKind().gvk);
  shared = {};
  CHECK(Ok(old.Encode(Format::kJson)).ends_with(R"("width":5})"));
  CHECK(Ok(again.Encode(Format::kJson)).data() == Ok(old.Encode(Format::kJson)).data());
  CHECK(loads == 1);
  CHECK(
      Ok(partial.Encode(Format::kJson)) ==
      R"({"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1","metadata":{"name":"a"}})");
  CHECK_FALSE(impossible.Encode(Format::kJson).ok());
}

TEST_CASE("a loader's failure is not remembered") {
  bool broken = true;
  const SharedObject shared(KindOf<Widget>().gvk, [&]() -> absl::StatusOr<Object> {
    if (broken) return absl::UnavailableError("later");
    return Object(Widget());
  });
  CHECK(MessageOf(shared.Encode(Format::kJson)) == "error: later");
  broken = false;
  CHECK_OK(shared.Encode(Format::kJson));
}

}  // namespace
}  // namespace keelson::test
