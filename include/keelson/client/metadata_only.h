// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/runtime/kind.h"

namespace keelson {

using PartialObjectMetadata = meta::v1::PartialObjectMetadata;

// The same resource, of whose objects the server sends only the metadata. They are then
// PartialObjectMetadata, in an Api, an informer, a Manager's cache or a controller's Owns. Where a
// kind is taken as Unstructured, as by Watches, they are of the kind PartialObjectMetadata and have
// no content.
//
// Its Api can get, list, watch, patch, modify and delete. Create, Update and Apply fail with
// InvalidArgument, since they would erase the content; so does writing such an object through any
// other Api. A server that cannot leave the content out answers NotAcceptable.
Kind MetadataOf(Kind kind);

template <MessageType T>
Kind MetadataOf() {
  return MetadataOf(KindOf<T>());
}

bool IsMetadataOnly(const Kind& kind);

}  // namespace keelson
