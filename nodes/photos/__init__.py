"""Teaching from photos, and searching them."""
