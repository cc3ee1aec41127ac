// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/str_join.h"
#include "api/networking/networking.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/cells.h"
#include "resources/networking/networking.h"

namespace keelson::resources {
namespace {

using networking::v1::Ingress;
using networking::v1::IngressClass;

void WarnOfIngress(const Ingress& ingress, const Ingress* old, const rest::Call& call) {
  if (old == nullptr && !ingress.spec().has_ingress_class_name() &&
      ingress.metadata().annotations().contains(rules::kIngressClassAnnotation)) {
    call.Warn(
        "annotation \"kubernetes.io/ingress.class\" is deprecated, please use "
        "'spec.ingressClassName' instead");
  }
}

Value IngressClassCell(const Ingress& ingress) {
  return OrNone(ingress.spec().ingress_class_name());
}

// Kubernetes counts the rules that it has not shown, with a host or without.
Value IngressHostsCell(const Ingress& ingress) {
  ShortList list(3);
  int hostless = 0;
  bool cut = false;
  for (const networking::v1::IngressRule& rule : ingress.spec().rules()) {
    cut = list.full();
    if (cut || !rule.host().empty()) {
      list.Add(rule.host());
    } else {
      ++hostless;
    }
  }
  if (cut) list.Skip(hostless);
  return list.Or("*");
}

Value IngressAddressCell(const Ingress& ingress) {
  return absl::StrJoin(BalancerAddresses(ingress.status()), ",");
}

Value IngressPortsCell(const Ingress& ingress) {
  return ingress.spec().tls().empty() ? "80" : "80, 443";
}

Value ClassControllerCell(const IngressClass& ingress_class) {
  return ingress_class.spec().controller();
}

Value ClassParametersCell(const IngressClass& ingress_class) {
  if (!ingress_class.spec().has_parameters()) return "<none>";
  const auto& parameters = ingress_class.spec().parameters();
  return Cat(parameters.kind(), parameters.has_api_group() ? "." : "", parameters.api_group(), "/",
             parameters.name());
}

}  // namespace

absl::Status AddIngresses(Catalog& catalog) {
  KEELSON_RETURN_IF_ERROR(catalog.Add(Resource<IngressClass>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = SpecChanged<IngressClass>,
      .write = {.validate = rules::ValidateIngressClass},
      .table = {NameColumn(),
                {{"Controller"}, ClassControllerCell},
                {{"Parameters"}, ClassParametersCell},
                AgeColumn()},
  }));
  return catalog.Add(Resource<Ingress>{
      .style = ResourceStyle::kBuiltin,
      .stored_under = "ingress",
      .raises_generation = SpecChanged<Ingress>,
      .write = {.validate = rules::ValidateIngress, .warn = WarnOfIngress},
      .status = {.validate = rules::ValidateIngressStatus, .warn = WarnOfBalancer<Ingress>},
      .table = {NameColumn(),
                {{"Class"}, IngressClassCell},
                {{"Hosts"}, IngressHostsCell},
                {{"Address"}, IngressAddressCell},
                {{"Ports"}, IngressPortsCell},
                AgeColumn()},
  });
}

}  // namespace keelson::resources
