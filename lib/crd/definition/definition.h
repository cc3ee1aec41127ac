// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "keelson/api/apiextensions/v1/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::crd {

using rules::Field;

using Crd = apiextensions::v1::CustomResourceDefinition;
using CrdNames = apiextensions::v1::CustomResourceDefinitionNames;
using CrdVersion = apiextensions::v1::CustomResourceDefinitionVersion;
using CrdCondition = apiextensions::v1::CustomResourceDefinitionCondition;

void ValidateCrd(const Crd& crd, const Crd* old, const Field& root);
void ValidateCrdStatus(const Crd& crd, const Crd* old, const Field& root);

// Null unless a version is marked so.
const CrdVersion* StorageVersion(const Crd& crd);
bool IsEstablished(const Crd& crd);

// Where a definition stands with the rule that Kubernetes' own groups need its approval.
enum class Approval { kNotNeeded, kGiven, kBypassed, kMissing, kInvalid };
inline constexpr const char* kApprovalAnnotation = "api-approved.kubernetes.io";
Approval ApprovalOf(const Crd& crd);

// To and from the form in which kube-apiserver stores a definition: v1beta1, as an Unstructured.
// What all versions have in common stands there once, in the spec.
absl::Status CrdToStoredForm(Object& object);
absl::Status CrdFromStoredForm(Object& object);

// The spec in that form, whose paths are also those of validation errors.
Value StoredCrdSpec(const Crd& crd);

}  // namespace keelson::crd
