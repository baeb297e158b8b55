synapse_library(rtl FOLDERS . USES synapse_arch)
synapse_embed(synapse_rtl modules sv/*)
synapse_embed(synapse_rtl axi axi/* firmware/*)
synapse_embed(synapse_rtl released released_checksums.txt)
