// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/scheme.h"

#include "api/builtin_kinds.h"
#include "api/conversions/conversions.h"
#include "api/defaults/defaults.h"

namespace keelson {
namespace {

Scheme BuildBuiltinScheme() {
  Scheme::Builder builder;
  AddBuiltinKinds(builder);
  api::AddPodDefaults(builder);
  api::AddCoreDefaults(builder);
  api::AddWorkloadDefaults(builder);
  api::AddAutoscalerDefaults(builder);
  api::AddAdmissionDefaults(builder);
  api::AddOtherDefaults(builder);
  api::AddAutoscalerConversions(builder);
  api::AddEventConversions(builder);
  return builder.Build().value();
}

}  // namespace

const Scheme& BuiltinScheme() {
  static const auto* const kScheme = new Scheme(BuildBuiltinScheme());
  return *kScheme;
}

}  // namespace keelson
