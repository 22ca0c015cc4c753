"""The RPCs about the provider itself, and its functions."""

from restprov.lifecycle.validate import validate
from restprov.plugin.service.rpc import Rpc, valid_text
from restprov.plugin.stubs import tfplugin6_pb2 as pb
from restprov.values.codec import Codec
from restprov.values.diagnostics import Diagnostic, as_diagnostic


def validate_provider_config(rpc: Rpc, response: pb.ValidateProviderConfig.Response) -> None:
    attributes = rpc.instance.mapping.provider.attributes
    rpc.report.diagnostics += validate(attributes, rpc.block("config", attributes))


def configure_provider(rpc: Rpc, response: pb.ConfigureProvider.Response) -> None:
    rpc.instance.configure(rpc.block("config", rpc.instance.mapping.provider.attributes))


def stop_provider(rpc: Rpc, response: pb.StopProvider.Response) -> None:
    rpc.instance.stopping.set()


def call_function(rpc: Rpc, response: pb.CallFunction.Response) -> None:
    from restprov.lifecycle import functions

    names: list[str] = []
    try:
        function = rpc.instance.mapping.functions.get(rpc.request.name)
        if function is None or len(function.parameters) != len(rpc.request.arguments):
            raise Diagnostic(f'The mapping has no function "{rpc.request.name}" with that many parameters')
        names = [parameter.name for parameter in function.parameters]
        given = zip(function.parameters, rpc.request.arguments, strict=True)
        # Terraform doesn't say which arguments are sensitive, so the trace shows none.
        arguments = [
            rpc.decode(parameter.name, Codec(parameter.type), None, message) for parameter, message in given
        ]
        rpc.encode(response.result, "result", None, functions.call_function(function, arguments))
    except Exception as error:
        diagnostic = as_diagnostic(error)
        rpc.reported.append(diagnostic)
        # The CLI puts this into a sentence of its own.
        text = f"{diagnostic.summary}: {diagnostic.detail}".removesuffix(": ").removesuffix(".")
        response.error.text = valid_text(" ".join(text.split()))
        if diagnostic.path and diagnostic.path[0] in names:
            response.error.function_argument = names.index(str(diagnostic.path[0]))
