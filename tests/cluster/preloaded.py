"""What every worker loads before it looks at its settings. The fork server imports this."""

import gc
from importlib import import_module

from rwt_workers import kernels

gc.disable()
for package, names in {
    "celery.app": "amqp control events log",
    "celery": "apps.worker concurrency.prefork fixups.django loaders.app utils.nodenames",
    "celery.worker": "autoscale components loops strategy",
    "kombu": "asynchronous.timer pidbox",
    "rwt_workers": "calls heartbeat intake notices",
}.items():
    for name in names.split():
        import_module(f"{package}.{name}")
kernels.load_kernels()
kernels.load_kernels = lambda: None  # in each worker, it would only walk its tiny graphs again
gc.freeze()
gc.enable()
