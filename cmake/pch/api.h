// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "meta.h"
