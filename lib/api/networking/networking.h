// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

inline constexpr char kIngressClassAnnotation[] = "kubernetes.io/ingress.class";

void ValidateIngress(const networking::v1::Ingress& ingress, const networking::v1::Ingress* old,
                     const Field& root);
void ValidateIngressStatus(const networking::v1::Ingress& ingress,
                           const networking::v1::Ingress* old, const Field& root);
void ValidateIngressClass(const networking::v1::IngressClass& ingress_class,
                          const networking::v1::IngressClass* old, const Field& root);

void DefaultNetworkPolicy(networking::v1::NetworkPolicy& policy);
void ValidateNetworkPolicy(const networking::v1::NetworkPolicy& policy,
                           const networking::v1::NetworkPolicy* old, const Field& root);

// An IP address in its canonical form.
NameProblems CheckAddressName(std::string_view name);
void ValidateIpAddressObject(const networking::v1::IPAddress& address,
                             const networking::v1::IPAddress* old, const Field& root);
void ValidateServiceCidr(const networking::v1::ServiceCIDR& cidr,
                         const networking::v1::ServiceCIDR* old, const Field& root);

}  // namespace keelson::rules
