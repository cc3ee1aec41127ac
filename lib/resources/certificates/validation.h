// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/certificates/v1/types.pb.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

using SigningRequest = certificates::v1::CertificateSigningRequest;

// Of a write to the resource, to `status` and to `approval`.
void ValidateSigningRequest(const SigningRequest& request, const SigningRequest* old,
                            const Field& root);
void ValidateSigning(const SigningRequest& request, const SigningRequest* old, const Field& root);
void ValidateApproval(const SigningRequest& request, const SigningRequest* old, const Field& root);

int CountConditions(const SigningRequest& request, std::string_view type);

}  // namespace keelson::resources
