// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "crd/definition/definition.h"
#include "keelson/rest/converter.h"
#include "keelson/webhook/resolver.h"

namespace keelson::crd {

// InvalidArgument: the webhook's `caBundle` is given, and holds no certificate.
absl::Status CheckConversionAuthorities(const Crd& crd);

// A 500 with no reason, which is how Kubernetes reports whatever goes wrong in a conversion.
absl::Status ConversionFailure(std::string message);

// Converts by the definition's webhook, and checks its replies; it does not prune them. Does no I/O
// and cannot fail: what is wrong with the webhook's configuration fails each conversion.
//
// An error is a ConversionFailure, unless the caller's context has ended.
rest::Converter::Remote ConversionWebhook(const Crd& crd,
                                          std::shared_ptr<webhook::ServiceResolver> resolver);

}  // namespace keelson::crd
