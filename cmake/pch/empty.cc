// SPDX-License-Identifier: Apache-2.0
// A target needs a source to own a precompiled header.
