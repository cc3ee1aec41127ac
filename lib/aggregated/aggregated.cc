// SPDX-License-Identifier: Apache-2.0
#include "keelson/aggregated/aggregated.h"

#include <utility>

#include "aggregated/certificates.h"
#include "aggregated/reviews.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace aggregated {
namespace {

// It asks each time, since the cluster empties a namespace only once, and a cache could let an
// object in after that.
class ClusterNamespaces final : public Admission {
 public:
  explicit ClusterNamespaces(const Client& cluster) : namespaces_(cluster) {}

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    const std::string& name = request.call.namespace_;
    // An access review must not tell whether a namespace exists.
    if (request.operation != AdmissionRequest::kCreate || name.empty() ||
        request.resource.group == "authorization.k8s.io") {
      return absl::OkStatus();
    }
    const absl::StatusOr<core::v1::Namespace> found = namespaces_.Get(request.call.ctx, name);
    if (IsNotFound(found.status())) return NotFoundError({"", "namespaces"}, name);
    if (!found.ok()) {
      return InternalError(
          Cat("cannot read the cluster's namespace ", Quote(name), ": ", found.status().message()));
    }
    if (!found->metadata().has_deletion_timestamp()) return absl::OkStatus();
    return NamespaceTerminatingError(request.resource, object->metadata(), name);
  }

 private:
  const Api<core::v1::Namespace> namespaces_;
};

absl::Status AddDelegation(AggregatedOptions options, Assembly& assembly) {
  ApiServerOptions& api = assembly.api;
  if (!options.cluster) {
    auto found = Client::FromEnvironment({.logger = api.logger, .metrics = api.metrics});
    KEELSON_RETURN_IF_ERROR(Explained("an aggregated server needs its cluster", found.status()));
    options.cluster = *std::move(found);
  }
  const auto certificates = std::make_shared<ClusterCertificates>(*options.cluster);
  api.authenticators.push_back(certificates);
  api.admission.push_back(std::make_shared<ClusterNamespaces>(*options.cluster));
  assembly.startup.push_back(
      {"cluster authentication",
       [certificates](const Context& ctx, const auto&) { return certificates->Load(ctx); }});
  assembly.background.push_back(
      {"cluster authentication",
       [certificates](const Context& ctx, const auto&) { return certificates->Follow(ctx); }});
  // The cluster is asked last, whatever the order of the extensions.
  assembly.finishing.emplace_back([options](Assembly& whole) {
    whole.finishing.emplace_back([options](Assembly& last) {
      ApiServerOptions& all = last.api;
      all.authenticators.push_back(MakeTokenReviewer(options, all.clock));
      std::vector<std::shared_ptr<Authorizer>> chain = {MinimalAuthorizer(),
                                                        MakeAccessReviewer(options, all.clock)};
      if (all.authorizer != nullptr) chain.insert(chain.begin(), all.authorizer);
      all.authorizer = ChainAuthorizers(std::move(chain));
      return absl::OkStatus();
    });
    return absl::OkStatus();
  });
  return absl::OkStatus();
}

}  // namespace
}  // namespace aggregated

Extension Aggregated(AggregatedOptions options) {
  return [kept = std::move(options)](Assembly& assembly) {
    return aggregated::AddDelegation(kept, assembly);
  };
}

}  // namespace keelson
