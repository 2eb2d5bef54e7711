# Boot media, the picture of the final screen, and the tests of kernel/ and boot/.

include mk/unit.mk

MEDIA := $(BUILD)/pmucheck.img $(BUILD)/pmucheck.iso $(BUILD)/pmucheck.zip

PRODUCTS       += $(MEDIA)
PACKAGES_BUILD += mtools dosfstools gdisk xorriso zip

$(MEDIA): $(IMAGE) boot/media/pmucheck.txt boot/media/make-media.sh
	@boot/media/make-media.sh $(IMAGE) boot/media/pmucheck.txt $@
