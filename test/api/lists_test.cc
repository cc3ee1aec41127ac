// SPDX-License-Identifier: Apache-2.0
#include <string>
#include <vector>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/latest.h"
#include "keelson/runtime/list_encoder.h"
#include "keelson/runtime/random_object.h"
#include "support/check.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;

meta::v1::ListMeta ListAtSeven() {
  meta::v1::ListMeta metadata;
  metadata.set_resource_version("7");
  return metadata;
}

// In the smallest pieces, of which there must be one per item.
std::string EncodeList(const Kind& kind, Format format, const std::vector<SharedObject>& items) {
  ListEncoder encoder(kind, format, ListAtSeven(), items);
  std::string all;
  std::size_t pieces = 1;
  while (Ok(encoder.Next(all, all.size() + 1))) ++pieces;
  CHECK(pieces == std::max<std::size_t>(items.size(), 1));
  return all;
}

TEST_CASE("a streamed list has the bytes of the whole list") {
  const Format format = GENERATE(Format::kJson, Format::kYaml, Format::kProtobuf);
  const std::uint64_t count = GENERATE(0, 1, 5);
  core::v1::ConfigMapList list;
  *list.mutable_metadata() = ListAtSeven();
  std::vector<SharedObject> items;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    items.emplace_back(*list.add_items() = RandomObject<ConfigMap>(seed));
  }
  const std::string streamed = EncodeList(KindOf<ConfigMap>(), format, items);
  CHECK(streamed == Ok(Encode(list, format)));
  CHECK(Ok(latest::codec().DecodeManifest(streamed)).size() == count);
}

TEST_CASE("only the items of custom resources and of partial metadata name their kind") {
  const auto list_of_one = [](const Kind& kind) {
    return EncodeList(kind, Format::kJson, {SharedObject(kind.New())});
  };
  CHECK(list_of_one(KindOf<ConfigMap>()) ==
        R"({"kind":"ConfigMapList","apiVersion":"v1","metadata":{"resourceVersion":"7"},)"
        R"("items":[{"metadata":{}}]})");
  CHECK(list_of_one({.gvk = {"a.io", "v1", "Mouse"}, .list_kind = "Mice"}) ==
        R"({"apiVersion":"a.io/v1","items":[{"apiVersion":"a.io/v1","kind":"Mouse"}],)"
        R"("kind":"Mice","metadata":{"continue":"","resourceVersion":"7"}})");
  CHECK(
      list_of_one(KindOf<meta::v1::PartialObjectMetadata>())
          .ends_with(
              R"([{"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1","metadata":{}}]})"));
  CHECK(EncodeList(KindOf<ConfigMap>(), Format::kJson, {}).ends_with(R"("items":[]})"));
}

}  // namespace
}  // namespace keelson::test
