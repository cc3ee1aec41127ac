// SPDX-License-Identifier: Apache-2.0
//
// Lists, envelopes and excerpts: work on less than a whole decoded object.
#include <string>
#include <vector>

#include "keelson/base/json.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/envelope.h"
#include "keelson/runtime/excerpt.h"
#include "keelson/runtime/list_encoder.h"
#include "keelson/runtime/lists.h"
#include "runtime/widgets.h"

namespace keelson::test {
namespace {

std::string ListOfTwoWidgets(Format format) {
  meta::v1::ListMeta metadata;
  metadata.set_resource_version("7");
  metadata.set_continue_("next");
  ListEncoder encoder(KindOf<Widget>(), format, metadata,
                      {SharedObject(WidgetOf("{metadata: {name: a}}")),
                       SharedObject(WidgetOf("{metadata: {name: b, uid: u}, spec: {size: 2}}"))});
  std::string bytes;
  REQUIRE_FALSE(Ok(encoder.Next(bytes, 1 << 20)));
  return bytes;
}

TEST_CASE("a list is decoded in any format with no list type, and one object is no list") {
  const Format format = GENERATE(Format::kJson, Format::kYaml, Format::kProtobuf);
  const ObjectList<Object> list =
      Ok(DecodeList(ListOfTwoWidgets(format), format, KindOf<Widget>()));
  REQUIRE(list.items.size() == 2);
  CHECK(list.items[1].As<Widget>().spec().size() == 2);
  CHECK(list.resource_version == "7");
  CHECK(list.continue_token == "next");
  CHECK(IsBadRequest(
      DecodeList(Ok(Encode(list.items[0], format)), format, KindOf<Widget>()).status()));
}

TEST_CASE("a raw list names its items, and gives a list of some of them") {
  const Format format = GENERATE(Format::kJson, Format::kProtobuf);
  const std::string bytes = ListOfTwoWidgets(format);
  const RawList raw(bytes);
  REQUIRE(raw.size() == 2);
  CHECK(raw.IdentityOf(1).uid() == "u");
  const ObjectList<Object> rest = Ok(DecodeList(raw.With({1}), format, KindOf<Widget>()));
  REQUIRE(rest.items.size() == 1);
  CHECK(rest.resource_version == "7");
  CHECK(PeekIdentity(Ok(Encode(rest.items[0], format))).name() == "b");
  CHECK(PeekIdentity(R"({"metadata":{"labels":1,"name":"a"}})").name() == "a");
}

TEST_CASE("an envelope that is opened and sealed again has the same bytes") {
  const Object widget = WidgetOf("{spec: {size: 2}}");
  const std::string bytes = Ok(Encode(widget, Format::kProtobuf));
  const Envelope envelope = Ok(OpenEnvelope(bytes));
  CHECK(envelope.kind == "Widget");
  CHECK(SealEnvelope(widget.gvk(), envelope.message) == bytes);
}

TEST_CASE("what an excerpt sets aside comes back after an edit") {
  const Object whole = WidgetOf(
      "{metadata: {managedFields: [{manager: m}]}, spec: {size: 2}, scalars: {aBool: true}}");
  const Excerpt excerpt(
      whole, [](std::string_view name) { return name == "spec"; },
      Excerpt::ManagedFields::kSetAside);
  Object edited = excerpt.part();
  CHECK_FALSE(edited.As<Widget>().has_scalars());
  CHECK(edited.metadata().managed_fields().empty());
  edited.As<Widget>().mutable_spec()->set_size(3);
  REQUIRE_OK(excerpt.Restore(edited));
  CHECK(edited.As<Widget>().scalars().a_bool());
  CHECK(edited.metadata().managed_fields_size() == 1);

  const auto [before, after] = ContentsToCompare(&whole, edited);
  CHECK(ToJson(before) == R"({"metadata":{},"spec":{"size":2}})");
  CHECK(ToJson(after) == R"({"metadata":{},"spec":{"size":3}})");
}

}  // namespace
}  // namespace keelson::test
