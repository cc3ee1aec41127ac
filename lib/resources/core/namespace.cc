// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/namespace.h"

#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::Namespace;

void ValidateNamespaceFinalizer(const std::string& name, const Field& field) {
  if (field.Name(name, CheckQualifiedName) && name.find('/') == std::string::npos &&
      !IsAnyOf(name, {"kubernetes", "orphan", "foregroundDeletion"})) {
    field.Invalid(name, "name is neither a standard finalizer name nor is it fully qualified");
  }
}

void ValidateNamespace(const core::v1::Namespace& object, const core::v1::Namespace* /*old*/,
                       const Field& root) {
  for (const std::string& name : object.spec().finalizers()) {
    ValidateNamespaceFinalizer(name, root / "spec" / "finalizers");
  }
}

// For the `finalize` subresource.
void ValidateNamespaceFinalizers(const core::v1::Namespace& object,
                                 const core::v1::Namespace* /*old*/, const Field& root) {
  (root / "spec" / "finalizers").Each(object.spec().finalizers(), ValidateNamespaceFinalizer);
}

void ValidateNamespaceStatus(const core::v1::Namespace& object, const core::v1::Namespace* /*old*/,
                             const Field& root) {
  const bool deleted = object.metadata().has_deletion_timestamp();
  if (object.status().phase() == (deleted ? "Terminating" : "Active")) return;
  // Kubernetes spells the field so.
  (root / "status" / "Phase")
      .Invalid(object.status().phase(),
               deleted ? "may only be 'Terminating' if `deletionTimestamp` is not empty"
                       : "may only be 'Active' if `deletionTimestamp` is empty");
}

void PrepareNamespace(Namespace& object, const Namespace* old) {
  api::DefaultNamespace(object);  // A generated name is known only now.
  if (old != nullptr) {
    *object.mutable_spec() = old->spec();
  } else if (!Contains(object.spec().finalizers(), "kubernetes")) {
    object.mutable_spec()->add_finalizers("kubernetes");
  }
}

void KeepNamespaceStatus(Namespace& object, const Namespace* old) {
  *object.mutable_status() = old->status();
}

// Serves PUT, and not GET.
class UpdateOnly final : public rest::Updater {
 public:
  explicit UpdateOnly(std::shared_ptr<rest::Updater> inner) : inner_(std::move(inner)) {}

  const Kind& kind() const override { return inner_->kind(); }
  absl::StatusOr<rest::UpdateResult> Update(const rest::Call& call, const rest::Mutation& mutate,
                                            const rest::UpdateOptions& options) override {
    return inner_->Update(call, mutate, options);
  }

 private:
  const std::shared_ptr<rest::Updater> inner_;
};

rest::Route FinalizeRoute(const Store& store) {
  ResourceDefinition finalize = Resource<Namespace>{
      .style = ResourceStyle::kBuiltin,
      .write = {.prepare = KeepNamespaceStatus, .validate = ValidateNamespaceFinalizers},
  };
  finalize.strategy.write.self_contained = true;
  return {.resource = store.kind(),
          .subresource = "finalize",
          .service = std::make_shared<UpdateOnly>(store.MakeSubresource(finalize.strategy.write)),
          .patch = false,
          .ignored_fields = {"status"}};
}

absl::Status MakeSystemNamespaces(const Context& ctx, Store& namespaces) {
  for (const char* name : {"default", "kube-system", "kube-public", "kube-node-lease"}) {
    Namespace object;
    object.mutable_metadata()->set_name(name);
    KEELSON_RETURN_IF_ERROR(CreateIfAbsent(ctx, namespaces, std::move(object)));
  }
  return absl::OkStatus();
}

}  // namespace

ResourceDefinition DefineNamespaces() {
  ResourceDefinition namespaces = Resource<Namespace>{
      .fields = {{"status.phase", [](const Namespace& n) { return n.status().phase(); }}},
      .style = ResourceStyle::kBuiltin,
      .names = CheckDnsLabel,
      .return_deleted = true,
      .write = {.prepare = PrepareNamespace, .validate = ValidateNamespace},
      .status = {.validate = ValidateNamespaceStatus},
      .table = {NameColumn(),
                {{"Status"}, [](const Namespace& n) { return n.status().phase(); }},
                AgeColumn()},
  };
  rest::Strategy& strategy = namespaces.strategy;
  strategy.selectable_namespace = false;
  strategy.deletion.mark = [](Object& object) {
    object.As<Namespace>().mutable_status()->set_phase("Terminating");
  };
  strategy.deletion.holds = [](const Object& object) {
    return !object.As<Namespace>().spec().finalizers().empty();
  };
  return namespaces;
}

absl::Status AddNamespaces(Catalog& catalog) {
  KEELSON_RETURN_IF_ERROR(catalog.Add(DefineNamespaces()));
  const std::shared_ptr<Store> store = catalog.Find<Namespace>();
  for (rest::Route& route : catalog.assembly().routes) {
    if (route.service == store) route.service = store->WithoutDeleteCollection();
  }
  catalog.assembly().routes.push_back(FinalizeRoute(*store));
  catalog.assembly().startup.push_back(
      {"system namespaces",
       [store](const Context& ctx, const auto&) { return MakeSystemNamespaces(ctx, *store); },
       /*can_wait_for_room=*/true});
  return absl::OkStatus();
}

}  // namespace keelson::resources
