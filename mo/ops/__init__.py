"""The operations of OpenVINO's IR, by family. Calling one adds it to the current graph."""

from mo.ops.constants import *
from mo.ops.control import *
from mo.ops.convolution import *
from mo.ops.elementwise import *
from mo.ops.heads import *
from mo.ops.image import *
from mo.ops.indexing import *
from mo.ops.integers import *
from mo.ops.linear import *
from mo.ops.movement import *
from mo.ops.normalization import *
from mo.ops.pooling import *
from mo.ops.quantization import *
from mo.ops.random import *
from mo.ops.recurrent import *
from mo.ops.reduction import *
from mo.ops.rotary import *
from mo.ops.signal import *
from mo.ops.sizes import *
from mo.ops.slicing import *
from mo.ops.state import *
