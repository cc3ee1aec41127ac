// SPDX-License-Identifier: Apache-2.0
//
// Asks the cluster, with a TokenReview and with a SubjectAccessReview.
#pragma once

#include <memory>

#include "keelson/aggregated/aggregated.h"

namespace keelson::aggregated {

// The options have a cluster.
std::shared_ptr<Authenticator> MakeTokenReviewer(const AggregatedOptions& options,
                                                 std::shared_ptr<Clock> clock);
std::shared_ptr<Authorizer> MakeAccessReviewer(const AggregatedOptions& options,
                                               std::shared_ptr<Clock> clock);

}  // namespace keelson::aggregated
