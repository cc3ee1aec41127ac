// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/latest.h"
#include "keelson/api/scheme.h"
#include "keelson/meta/errors.h"
#include "support/round_trip.h"

namespace keelson::test {
namespace {

TEST_CASE("every built-in kind survives every format") {
  REQUIRE(BuiltinScheme().kinds().size() > 140);
  std::uint64_t seed = 0;
  for (const Kind& kind : BuiltinScheme().kinds()) {
    for (int round = 0; round < 3; ++round) CheckRoundTrip(kind, ++seed);
  }
}

TEST_CASE("every built-in resource has a list kind") {
  for (const Kind& kind : latest::mapper().kinds()) {
    const bool only_created = kind.gvk.kind.ends_with("Review") || kind.gvk.kind == "Binding";
    INFO(kind.gvk.ToString());
    CHECK(
        (only_created || BuiltinScheme().Find({kind.gvk.group, kind.gvk.version, kind.list_kind})));
  }
}

TEST_CASE("the latest mapper knows Kubernetes' names, scopes and preferred versions") {
  const auto [name, resource, namespaced] = GENERATE(table<std::string, std::string, bool>({
      {"Endpoints", "v1/endpoints", true},
      {"EndpointSlice", "discovery.k8s.io/v1/endpointslices", true},
      {"Ingress", "networking.k8s.io/v1/ingresses", true},
      {"NetworkPolicy", "networking.k8s.io/v1/networkpolicies", true},
      {"hpa", "autoscaling/v2/horizontalpodautoscalers", true},
      {"hpa.v1.autoscaling", "autoscaling/v1/horizontalpodautoscalers", true},
      {"no", "v1/nodes", false},
      {"events.v1", "v1/events", true},
      {"events.events.k8s.io", "events.k8s.io/v1/events", true},
  }));
  const Kind kind = Ok(latest::mapper().Resolve(name));
  CHECK(kind.gvk.api_version() + "/" + kind.plural == resource);
  CHECK(kind.namespaced == namespaced);
}

TEST_CASE("Event is in two groups, and the core one is the latest version") {
  CHECK(IsBadRequest(latest::mapper().Resolve("events").status()));
  CHECK(Ok(latest::mapper().ForKind({"", "Event"})).gvk.version == latest::kVersion);
}

}  // namespace
}  // namespace keelson::test
