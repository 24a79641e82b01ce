from . import api as api
from . import local as local
from .analysis.collections.collection import Collection as Collection
from .analysis.collections.transformer import RWTTransformer as RWTTransformer
from .analysis.differences.diff import diff as diff
from .analysis.nodes.explain import explain as explain
from .analysis.nodes.match import match as match
from .analysis.nodes.node_signatures import node_signatures as node_signatures
from .analysis.series.changes import changes as changes
from .analysis.two_groups.compare_groups import compare_groups as compare_groups
from .analysis.two_groups.diff_groups import diff_groups as diff_groups
from .api import compare as compare
from .api import signature as signature
from .errors import InputError as InputError
from .errors import MismatchError as MismatchError
from .errors import MissingExtraError as MissingExtraError
from .errors import OptionError as OptionError
from .errors import OutputError as OutputError
from .errors import RwtError as RwtError
from .errors import ServiceError as ServiceError
from .graph import Graph as Graph
from .readers import load_graph as load_graph
from .signatures import Comparison as Comparison
from .signatures import Signature as Signature
from .signatures import load_signature as load_signature

__version__: str
