"""Tables as people save them: files to DataFrames, and back."""

import lazy_loader

# Each name in `__init__.pyi` is imported on first use, so that `options` need not wait for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
