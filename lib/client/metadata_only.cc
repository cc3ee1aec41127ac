// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/metadata_only.h"

namespace keelson {
namespace {

// The mark that is left on a kind whose prototype is taken away.
constexpr char kMetadataListKind[] = "PartialObjectMetadataList";

}  // namespace

Kind MetadataOf(Kind kind) {
  const Kind& partial = KindOf<PartialObjectMetadata>();
  kind.list_kind = kMetadataListKind;
  kind.prototype = partial.prototype;
  kind.schema = partial.schema;
  return kind;
}

bool IsMetadataOnly(const Kind& kind) {
  if (kind.prototype == nullptr) return kind.list_kind == kMetadataListKind;
  return kind.prototype == &PartialObjectMetadata::default_instance();
}

}  // namespace keelson
