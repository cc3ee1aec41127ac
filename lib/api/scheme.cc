// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/scheme.h"

#include "api/builtin_kinds.h"
#include "api/core/pod_spec.h"
#include "api/rbac/rbac.h"
#include "api/workloads.h"

namespace keelson {
namespace {

Scheme BuildBuiltinScheme() {
  Scheme::Builder builder;
  AddBuiltinKinds(builder);
  rules::AddRbacDefaults(builder);
  rules::AddPodDefaults(builder);
  rules::AddWorkloadHooks(builder);
  return builder.Build().value();
}

}  // namespace

const Scheme& BuiltinScheme() {
  static const auto* const kScheme = new Scheme(BuildBuiltinScheme());
  return *kScheme;
}

}  // namespace keelson
