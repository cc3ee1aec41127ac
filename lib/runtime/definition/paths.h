// SPDX-License-Identifier: Apache-2.0
//
// The parts of a CRD's version that name fields by their paths. Each error is an InvalidArgument.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "keelson/runtime/definition.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// "spec.size" as ".spec.size".
std::string WithLeadingDot(const std::string& path);

// An entry of `additionalPrinterColumns`. Unless `checked`, one that has a type may show any path.
absl::StatusOr<Value> DescribeColumn(const PrinterColumn& column, const Schema& root, bool checked);

// An entry of `selectableFields`.
absl::StatusOr<Value> DescribeSelectable(const std::string& path, const Value& structural);

// `subresources.scale`.
absl::StatusOr<Value> DescribeScale(const api::KindOptions::Scale& scale, const Value& structural);

// Gives the version `subresources.status`.
absl::Status AddStatusSubresource(const Descriptor& kind, Value& version);

}  // namespace keelson::runtime
