"""Labels, groups, splits and pairs from directories and manifests."""
