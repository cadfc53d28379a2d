<?xml version="1.0"?>
<net name="g" version="11">
	<layers>
		<layer id="0" name="x" type="Parameter" version="opset1">
			<data shape="2" element_type="u32"/>
			<output>
				<port id="0" precision="U32" names="x"><dim>2</dim></port>
			</output>
		</layer>
		<layer id="1" name="k" type="Const" version="opset1">
			<data element_type="u32" shape="" offset="0" size="4"/>
			<output>
				<port id="0" precision="U32" names="k"></port>
			</output>
		</layer>
		<layer id="2" name="y" type="Add" version="opset1">
			<data auto_broadcast="numpy"/>
			<input>
				<port id="0"><dim>2</dim></port>
				<port id="1"></port>
			</input>
			<output>
				<port id="2" precision="U32" names="y"><dim>2</dim></port>
			</output>
		</layer>
		<layer id="3" name="y/result" type="Result" version="opset1" output_names="y">
			<input>
				<port id="0"><dim>2</dim></port>
			</input>
		</layer>
	</layers>
	<edges>
		<edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
		<edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
		<edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
	</edges>
	<rt_info>
		<info name="MO_version" value="2.0.0"/>
		<info name="oldest_runtime" value="2025.4"/>
	</rt_info>
</net>
