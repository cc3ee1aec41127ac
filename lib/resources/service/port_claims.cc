// SPDX-License-Identifier: Apache-2.0
#include "resources/service/port_claims.h"

#include <utility>

#include "base/strings.h"
#include "keelson/api/core/v1/cluster.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"

namespace keelson::resources {
namespace {

absl::StatusOr<NodePortAllocator> DecodePorts(std::string_view value) {
  KEELSON_ASSIGN_OR_RETURN(const Object object,
                           Decode(value, DetectFormat(value), KindOf<core::v1::RangeAllocation>()));
  const auto& stored = object.As<core::v1::RangeAllocation>();
  return NodePortAllocator::Create(stored.range(), stored.data());
}

absl::StatusOr<std::string> EncodePorts(const NodePortAllocator& ports) {
  core::v1::RangeAllocation stored;
  stored.set_range(ports.range());
  stored.set_data(ports.ToBitmap());
  return Encode(Object(std::move(stored)), Format::kProtobuf);
}

}  // namespace

PortClaims::PortClaims(NodePortAllocator range, const RegistryOptions& registry)
    : range_(std::move(range)),
      storage_(registry.storage),
      key_(Cat(registry.key_root(), "ranges/servicenodeports")) {}

absl::StatusOr<PortClaims::Snapshot> PortClaims::Read(const Context& ctx) const {
  const absl::StatusOr<RecordPtr> record = storage_->Get(ctx, key_);
  if (IsNotFound(record.status())) return Snapshot{range_};
  KEELSON_RETURN_IF_ERROR(record.status());
  const absl::StatusOr<NodePortAllocator> stored = DecodePorts((*record)->value);
  if (!stored.ok()) {
    return InternalError(
        Cat("cannot read the value stored at ", Quote(key_), ": ", stored.status().message()));
  }
  Snapshot snapshot{range_, (*record)->modified};
  for (const int port : stored->allocated()) snapshot.ports.Allocate(port).IgnoreError();
  return snapshot;
}

absl::Status PortClaims::Update(const Context& ctx,
                                absl::FunctionRef<absl::Status(Snapshot&)> edit) const {
  while (!ctx.done()) {
    KEELSON_ASSIGN_OR_RETURN(Snapshot snapshot, Read(ctx));
    const std::string before = snapshot.ports.ToBitmap();
    KEELSON_RETURN_IF_ERROR(edit(snapshot));
    if (snapshot.ports.ToBitmap() == before) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(std::string value, EncodePorts(snapshot.ports));
    const absl::Status status =
        storage_->Put(ctx, key_, std::move(value), {.expected = snapshot.revision}).status();
    if (!IsConflict(status) && !IsAlreadyExists(status) && !IsNotFound(status)) return status;
  }
  return ctx.status();
}

}  // namespace keelson::resources
