// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/scope.h"

#include <algorithm>
#include <string_view>

#include "keelson/meta/errors.h"
#include "runtime/protobuf/protobuf_wire.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace {

// Whether it can change only the members that it names. A directive may reach the others.
bool IsPlainMap(const Value& patch) {
  const auto is_directive = [](const auto& member) { return member.first.starts_with('$'); };
  return patch.is_map() && std::ranges::none_of(patch.as_map(), is_directive);
}

bool ReachesOwners(const Value& patch) {
  const Value* metadata = patch.Find("metadata");
  return metadata != nullptr &&
         (!IsPlainMap(*metadata) || metadata->Find("managedFields") != nullptr);
}

}  // namespace

PatchScope::PatchScope(const Object& whole, PatchType type, const Value& patch) : whole_(whole) {
  if (whole.message() == nullptr || type == PatchType::kJson || !IsPlainMap(patch)) return;
  const runtime::MessagePlan& plan = runtime::PlanOf(*whole.message()->GetDescriptor());
  const std::string bytes = runtime::Serialize(*whole.message());
  std::string kept;
  runtime::WireReader reader(bytes);
  for (runtime::WireField written; reader.Next(written);) {
    const runtime::FieldPlan* field = plan.Find(written);
    if (field == nullptr) continue;
    const bool is_metadata = field->descriptor == plan.metadata;
    if (is_metadata && !ReachesOwners(patch)) {
      runtime::AppendBytesField(kept, written.number,
                                SetOwnersAside(written.number, written.bytes));
    } else if (is_metadata || field->json == runtime::FieldRules::INLINE ||
               field->oneof != nullptr || patch.Find(field->name) != nullptr) {
      kept += written.whole;
    } else {
      bytes_aside_ += written.whole;
      if (fields_aside_.empty() || fields_aside_.back() != field->descriptor) {
        fields_aside_.push_back(field->descriptor);
      }
    }
  }
  if (bytes_aside_.empty()) return;
  part_ = Kind{.gvk = whole.gvk(), .prototype = whole.message()}.New();
  if (!runtime::Parse(kept, *part_.mutable_message())) part_ = Object();
}

std::string PatchScope::SetOwnersAside(std::uint32_t number, std::string_view metadata) {
  std::string owners;
  std::string rest;
  runtime::WireReader reader(metadata);
  for (runtime::WireField written; reader.Next(written);) {
    (written.number == ObjectMeta::kManagedFieldsFieldNumber ? owners : rest) += written.whole;
  }
  // When a message is parsed, a field that comes twice is merged.
  if (!owners.empty()) runtime::AppendBytesField(bytes_aside_, number, owners);
  return rest;
}

absl::Status PatchScope::Restore(Object& patched) const {
  if (part_.empty()) return absl::OkStatus();
  google::protobuf::Message& message = *patched.mutable_message();
  // JSON has shown the zero values of some.
  for (const auto* field : fields_aside_) message.GetReflection()->ClearField(&message, field);
  if (runtime::Parse(runtime::Serialize(message) + bytes_aside_, message)) return absl::OkStatus();
  return InternalError("the patched object cannot be read");
}

}  // namespace keelson
