// SPDX-License-Identifier: Apache-2.0
#include "keelson/resources/binding.h"

#include <utility>

#include "base/strings.h"
#include "keelson/api/core/v1/scheduling.pb.h"
#include "keelson/base/status_macros.h"
#include "resources/action.h"

namespace keelson::resources {
namespace {

using core::v1::Binding;

class Binder final : public rest::Creator {
 public:
  Binder(const Store& store, BindingRules rules)
      : objects_(store.MakeSubresource({.self_contained = true})), rules_(std::move(rules)) {}

  const Kind& kind() const override { return KindOf<Binding>(); }
  bool checks_bodies() const override { return true; }

  absl::StatusOr<SharedObject> Create(const rest::Call& call, Object object,
                                      const rest::CreateOptions& options) override {
    const Binding& binding = object.As<Binding>();
    KEELSON_RETURN_IF_ERROR(Check(call, binding));
    if (options.check) KEELSON_RETURN_IF_ERROR(options.check(&object, nullptr));
    rest::Call target = call;
    target.name = binding.metadata().name();
    const auto bind = [&](const Object* current) { return Bound(*current, binding); };
    KEELSON_RETURN_IF_ERROR(objects_->Update(target, bind, {.dry_run = options.dry_run}).status());
    return ActionDone();
  }

 private:
  absl::Status Check(const rest::Call& call, const Binding& binding) const {
    if (!call.name.empty() && call.name != binding.metadata().name()) {
      return BadRequestError("name in URL does not match name in Binding object");
    }
    const core::v1::ObjectReference& target = binding.target();
    if (!target.kind().empty() && target.kind() != rules_.target_kind) {
      return UnclassifiedError(Cat("target.kind: Unsupported value: ", Quote(target.kind()),
                                   ": supported values: ", Quote(rules_.target_kind),
                                   ", \"<empty>\""));
    }
    if (target.name().empty()) return UnclassifiedError("target.name: Required value");
    return rules_.assign ? absl::OkStatus() : InternalError("the binding has no assign hook");
  }

  absl::StatusOr<Object> Bound(Object object, const Binding& binding) const {
    const ObjectMeta& wanted = binding.metadata();
    ObjectMeta& metadata = *object.mutable_metadata();
    if ((!wanted.uid().empty() && wanted.uid() != metadata.uid()) ||
        (!wanted.resource_version().empty() &&
         wanted.resource_version() != metadata.resource_version())) {
      return ConflictError(objects_->kind().group_resource(), metadata.name(),
                           "Precondition failed: the Binding has another uid or resourceVersion");
    }
    for (const auto& [key, value] : wanted.annotations()) {
      (*metadata.mutable_annotations())[key] = value;
    }
    KEELSON_RETURN_IF_ERROR(rules_.assign(object, binding.target().name()));
    return object;
  }

  const std::shared_ptr<Store::Subresource> objects_;
  const BindingRules rules_;
};

}  // namespace
}  // namespace keelson::resources

namespace keelson {

rest::Route MakeBindingRoute(const Store& store, BindingRules rules) {
  return {.resource = store.kind(),
          .subresource = "binding",
          .body = KindOf<core::v1::Binding>(),
          .service = std::make_shared<resources::Binder>(store, std::move(rules)),
          .service_checks_name = true};
}

}  // namespace keelson
