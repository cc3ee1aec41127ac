// SPDX-License-Identifier: Apache-2.0
#include "gizmo.pb.h"
#include "keelson/meta/errors.h"
#include "keelson/server/server.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

using servertest::Gizmo;
using servertest::Resize;

const std::string kResized = "/apis/example.com/v1/namespaces/a/gizmos/g";

// Written with no thought of validation.
class ResizeAction final : public rest::Creator {
 public:
  explicit ResizeAction(std::shared_ptr<Store::Subresource> gizmos) : gizmos_(std::move(gizmos)) {}

  const Kind& kind() const override { return KindOf<Resize>(); }
  absl::StatusOr<SharedObject> Create(const rest::Call& call, Object body,
                                      const rest::CreateOptions& /*options*/) override {
    const auto resize = [&](const Object* current) -> absl::StatusOr<Object> {
      Object gizmo = *current;
      gizmo.As<Gizmo>().mutable_spec()->set_size(body.As<Resize>().to());
      return gizmo;
    };
    absl::Status status = gizmos_->Update(call, resize, {}).status();
    if (!status.ok()) return status;
    return SharedObject(std::move(body));
  }

 private:
  const std::shared_ptr<Store::Subresource> gizmos_;
};

struct Superstition final : Admission {
  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    const bool unlucky = object->gvk().kind == "Gizmo" ? object->As<Gizmo>().spec().size() == 13
                                                       : object->As<Resize>().to() == 17;
    return unlucky ? ForbiddenError(request.resource, "g", "unlucky") : absl::OkStatus();
  }
};

absl::Status AddResizableGizmos(Assembly& assembly) {
  const Resource<Gizmo> gizmos{.validate = [](const Gizmo& gizmo, FieldErrors& errors) {
    if (gizmo.spec().size() < 0) errors.Forbidden("spec.size", "too small");
  }};
  const StoredResource stored = Ok(MakeStoredResource(assembly.registry, gizmos));
  const auto any_change = stored.store->MakeSubresource({});
  assembly.routes = stored.routes;
  assembly.routes.push_back(
      {.resource = KindOf<Gizmo>(), .subresource = "edit", .service = any_change});
  assembly.routes.push_back({.resource = KindOf<Gizmo>(),
                             .subresource = "resize",
                             .body = KindOf<Resize>(),
                             .service = std::make_shared<ResizeAction>(any_change)});
  return absl::OkStatus();
}

TEST_CASE("a subresource and an action pass the declared checks, `validate` and admission") {
  const Server server = Ok(Server::Create({.api = {.admission = {std::make_shared<Superstition>()}},
                                           .extensions = {AddResizableGizmos}}));
  const RestClient api(server.Connect());
  api.Create("/apis/example.com/v1/namespaces/a/gizmos", "{metadata: {name: g}, spec: {size: 1}}");
  const bool by_action = GENERATE(false, true);
  const auto resize = [&](const std::string& size) {
    return by_action ? api.Post(kResized + "/resize", "{metadata: {name: g}, to: " + size + "}")
                     : api.MergePatch(kResized + "/edit", "spec: {size: " + size + "}");
  };

  CHECK(resize("5000").Causes() == std::vector<std::string>{"Invalid spec.size"});
  CHECK(resize("-1").Causes() == std::vector<std::string>{"Forbidden spec.size"});
  CHECK(resize("13").code == 403);
  if (by_action) {
    CHECK(resize("5001").Causes() == std::vector<std::string>{"Invalid to"});
    CHECK(resize("17").code == 403);
  }
  CHECK(api.Get(kResized)["spec"]["size"] == 1);
  CHECK(resize("1000").code < 300);
  CHECK(api.Get(kResized)["spec"]["size"] == 1000);
}

}  // namespace
}  // namespace keelson::test
