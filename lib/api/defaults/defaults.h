// SPDX-License-Identifier: Apache-2.0
//
// The defaults that no field of a .proto file can declare.
#pragma once

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/meta/amounts.h"
#include "keelson/runtime/scheme.h"

namespace keelson::api {

void AddPodDefaults(Scheme::Builder& builder);
void AddCoreDefaults(Scheme::Builder& builder);
void AddWorkloadDefaults(Scheme::Builder& builder);
void AddAutoscalerDefaults(Scheme::Builder& builder);
void AddAdmissionDefaults(Scheme::Builder& builder);
void AddOtherDefaults(Scheme::Builder& builder);

// Without those that only a Pod gets.
void DefaultPodTemplate(core::v1::PodTemplateSpec& pod);
void DefaultClaimSpec(core::v1::PersistentVolumeClaimSpec& spec);
// Rounds each amount up to a thousandth.
void DefaultResourceList(QuantityMap& resources);

// Never defined: it only names the type that a function defaults.
template <typename T>
T DefaultedBy(void (*)(T&));

// Unlike Builder::AddDefaults<T>, it compiles no std::function for each kind.
template <auto kDefault>
void AddDefaults(Scheme::Builder& builder) {
  using T = decltype(DefaultedBy(kDefault));
  builder.AddDefaults(KindOf<T>().gvk, +[](Object& object) { kDefault(object.As<T>()); });
}

}  // namespace keelson::api
