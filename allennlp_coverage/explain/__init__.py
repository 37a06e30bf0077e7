"""Why a model answered as it did, for a page, a notebook or a terminal."""
