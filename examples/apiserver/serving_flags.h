// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "keelson/server/server.h"

// Sets the certificate, the way to stop, OIDC, the audit log and the encryption at rest.
absl::Status ApplyServingFlags(keelson::ServerOptions& server, keelson::ServeOptions& port);
