// SPDX-License-Identifier: Apache-2.0
//
// The plugins that a control plane has only if DefaultPluginOptions::enabled names them.
#pragma once

#include "keelson/server/assembly.h"

namespace keelson::admission {

// A new pod needs its account, which is `default` unless it names one, and gets that account's
// token volume and pull secrets. For `default`, which a controller makes in each new namespace, it
// waits up to two seconds of real time. Reads ServiceAccounts.
Extension ServiceAccount();

// Changing an object's owners takes the right to delete it, and `blockOwnerDeletion` the right to
// update the owner's `finalizers`.
Extension OwnerReferencesPermissionEnforcement();

}  // namespace keelson::admission
