// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/kind.h"

#include "absl/strings/ascii.h"
#include "keelson/runtime/json_content.h"
#include "runtime/types/descriptor_memo.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace {

Kind DescribeKind(const google::protobuf::Descriptor& descriptor) {
  const api::KindOptions& options = descriptor.options().GetExtension(api::kind);
  Kind kind;
  kind.gvk = runtime::PlanOf(descriptor).gvk;
  kind.plural = options.plural();
  kind.singular =
      options.has_singular() ? options.singular() : absl::AsciiStrToLower(kind.gvk.kind);
  if (!kind.gvk.kind.empty()) kind.list_kind = kind.gvk.kind + "List";
  kind.namespaced = options.scope() == api::KindOptions::NAMESPACED;
  kind.short_names.assign(options.short_names().begin(), options.short_names().end());
  kind.categories.assign(options.categories().begin(), options.categories().end());
  kind.prototype = google::protobuf::MessageFactory::generated_factory()->GetPrototype(&descriptor);
  // Has no owner, and so no count for threads to contend on.
  kind.schema = std::shared_ptr<const Schema>(std::shared_ptr<void>(), &SchemaOf(descriptor));
  return kind;
}

}  // namespace

Object Kind::New() const {
  if (prototype == nullptr) return Unstructured(gvk);
  Object object(std::unique_ptr<google::protobuf::Message>(prototype->New()), gvk);
  if (keeps_json) SetJsonContent(object, Value::Map());
  return object;
}

const Kind& KindOf(const google::protobuf::Descriptor& descriptor) {
  static auto* const kKinds = new runtime::DescriptorMemo<Kind>;
  return kKinds->Get(descriptor,
                     [&](auto& memo) { memo.Start(descriptor).first = DescribeKind(descriptor); });
}

}  // namespace keelson
